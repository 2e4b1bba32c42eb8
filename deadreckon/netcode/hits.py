"""Whether a shot at the estimate hits the target: in the engine, or by the geometry that agrees with it."""

from collections.abc import Callable

import numpy as np

from deadreckon.netcode.arena import Arena
from deadreckon.netcode.movement import facing, to_complex, to_points
from deadreckon.netcode.scoring import Outcome
from deadreckon.netcode.tracks import Tracks

DOOM_HIT_RADIUS = 16.0
"""Half the side of a player's box, which stays square to the map's axes."""
SIDEWAYS_ERRORS = (0, 5, 10, 15, 16, 17, 18, 19, 20, 21, 22, 23, 25, 30)
DEPTH_ERRORS = (-250, -100, 0, 100, 200, 400, 600)


def geometric_hits(
    shooter: np.ndarray, aim: np.ndarray, target: np.ndarray, radius: float = DOOM_HIT_RADIUS
) -> np.ndarray:
    """(B,) as `Arena.shoot` gives, without the engine."""
    direction = facing(np.angle(to_complex(aim) - to_complex(shooter), deg=True))
    offset = to_complex(target) - to_complex(shooter)
    return _crosses_box(offset, direction, radius) & ((offset / direction).real > 0)


def hits_from_all_sides(aim: np.ndarray, target: np.ndarray, radius: float = DOOM_HIT_RADIUS) -> np.ndarray:
    """(B,) the share of shots that hit, from far away on eight bearings: for tracks with no shooter."""
    offset = to_complex(target) - to_complex(aim)
    return _crosses_box(offset[:, None], facing(np.arange(0, 360, 45)), radius).mean(axis=1)


def fire_at_estimates(
    shoot: Callable[..., np.ndarray], tracks: Tracks, outcome: Outcome, shots_per_episode: int = 100
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each shot hit, by `Arena.shoot` or `geometric_hits`, and which samples were fired at.

    The shots are spread evenly through each episode. One with too few samples has a shot at each.
    """
    assert tracks.shooter is not None
    _, starts, sizes = np.unique(outcome.episode, return_index=True, return_counts=True)
    count = min(shots_per_episode, sizes.max())
    shots = np.unique(starts[:, None] + ((np.arange(count) + 0.5) / count * sizes[:, None]).astype(np.int64))
    return shoot(tracks.shooter[outcome.rows[shots]], outcome.estimate[shots], outcome.judged[shots]), shots


def hit_curves(arena: Arena, shots: int = 100) -> dict[str, list[list[float]]]:
    """Pairs of aiming error and hit rate, across and along the line of fire, on targets 300–600 units away."""
    rng = np.random.default_rng(0)
    shooter = rng.uniform(-100, 100, size=(shots, 2))
    direction = facing(rng.uniform(0, 360, size=shots))
    target = shooter + to_points(direction * rng.uniform(300, 600, size=shots))
    across = direction * 1j * rng.choice([-1, 1], size=shots)

    def curve(errors: tuple[int, ...], way: np.ndarray) -> list[list[float]]:
        return [
            [error, float(arena.shoot(shooter, target + to_points(error * way), target).mean())] for error in errors
        ]

    return {"sideways": curve(SIDEWAYS_ERRORS, across), "depth": curve(DEPTH_ERRORS, direction)}


def _crosses_box(offset: np.ndarray, direction: np.ndarray, radius: float) -> np.ndarray:
    """Whether a line along `direction` meets the box whose centre lies at `offset` from a point on it."""
    return np.abs((offset / direction).imag) <= radius * (np.abs(direction.real) + np.abs(direction.imag))
