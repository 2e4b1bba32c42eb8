"""A policy at the keys in the real engine, and how its movement compares with recorded players'."""

from typing import Any

import numpy as np

from deadreckon.netcode.arena import open_arena
from deadreckon.netcode.movement import TICS_PER_SECOND, to_complex, wrap_degrees
from deadreckon.netcode.policy import Motion, Policy, chosen_keys
from deadreckon.netcode.tracks import Tracks

EPISODE_TICS = 6 * TICS_PER_SECOND
_HALF_WIDTH = 6144
"""A policy sees no walls, so it gets a room that it cannot cross in an episode."""
_BIN_EDGES = {"speed": np.arange(0, 851, 50.0), "turn": (np.arange(-1, 12) + 0.5) * 360 / 256 * TICS_PER_SECOND}
"""In map units a second and degrees a second. Doom's demos turn in steps of 1/256 of a circle: a bin for each."""


def play(policy: Policy, episodes: int, rng: np.random.Generator) -> Tracks:
    """Each episode starts at rest. The policy sees only the poses that the engine reports."""
    poses = np.zeros((episodes, policy.history + EPISODE_TICS, 3))
    with open_arena(half_width=_HALF_WIDTH) as arena:
        for episode in poses:
            arena.stand(episode[0])
            for tic in range(policy.history, len(episode)):
                seen = episode[None, tic - policy.history : tic]
                choices = policy.draw_choices(Motion.of_path(to_complex(seen), seen[..., 2]), rng)
                episode[tic] = arena.press(chosen_keys(choices)[0])
    played = poses[:, policy.history :].reshape(-1, 3)
    time = np.tile(np.arange(EPISODE_TICS) / TICS_PER_SECOND, episodes)
    return Tracks(time, played[:, :2], played[:, 2], np.full(episodes, EPISODE_TICS))


def compare_movement(played: Tracks, recorded: Tracks) -> dict[str, Any]:
    """For speed and turn: bin edges, each side's share of tics in each bin, and the earth mover's distance."""
    levels = (np.arange(1000) + 0.5) / 1000
    ours, theirs = _rates(played), _rates(recorded)
    return {
        name: {
            "edges": edges.tolist(),
            "played": _shares(ours[name], edges),
            "recorded": _shares(theirs[name], edges),
            "distance": float(np.abs(np.quantile(ours[name], levels) - np.quantile(theirs[name], levels)).mean()),
        }
        for name, edges in _BIN_EDGES.items()
    }


def _rates(tracks: Tracks) -> dict[str, np.ndarray]:
    within, seconds = tracks.age[1:] > 0, np.diff(tracks.clock)
    steps = {"speed": np.diff(to_complex(tracks.position)), "turn": wrap_degrees(np.diff(tracks.yaw))}
    return {name: (np.abs(step) / seconds)[within] for name, step in steps.items()}


def _shares(values: np.ndarray, edges: np.ndarray) -> list[float]:
    return (np.histogram(np.minimum(values, edges[-1]), edges)[0] / len(values)).tolist()
