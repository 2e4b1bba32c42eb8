"""Saved duels as training data: episodes like the arena's, each watched by a viewer who stands still."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from deadreckon.netcode.arena import open_arena
from deadreckon.netcode.duel.body import inside
from deadreckon.netcode.movement import TICS_PER_SECOND, facing, to_complex
from deadreckon.netcode.patterns import IN_VIEW_DEG, NEAREST_IN_VIEW
from deadreckon.netcode.recording import SCREEN, Episode, resized, write_recording
from deadreckon.netcode.tracks import Tracks

EPISODE_S = 4
_TICS = EPISODE_S * TICS_PER_SECOND
_HELD_OUT = 0.15
"""The share that tests, and the share that validates."""


def saved_duels(root: Path) -> list[Path]:
    """`root` if it is a duel's folder, or else the duels in it."""
    return [file.parent for file in sorted([*root.glob("recording.json"), *root.glob("*/recording.json")])]


def split_episodes(tracks: Tracks, split: str) -> Iterator[Episode]:
    """A player's run that is too short to hold any out is all for training."""
    assert tracks.keys is not None and tracks.shooter is not None
    poses = np.column_stack([tracks.position, tracks.yaw])
    for first, length in zip(tracks.starts, tracks.lengths, strict=True):
        count = length // _TICS
        held_out = max(round(_HELD_OUT * count), 1) if count >= 3 else 0
        val, test = count - 2 * held_out, count - held_out
        for number in {"train": range(val), "val": range(val, test), "test": range(test, count)}[split]:
            rows = slice(first + number * _TICS, first + (number + 1) * _TICS)
            viewer = _still_viewer(to_complex(poses[rows]), to_complex(tracks.shooter[rows]).mean())
            yield Episode(poses[rows], tracks.keys[rows], np.tile(viewer, (_TICS, 1)))


def record_split(folder: Path, episodes: Iterable[Episode], frame_size: tuple[int, int] | None) -> None:
    """With a `frame_size`, the engine draws the depth frames."""
    if frame_size is None:
        write_recording(folder, episodes, None, {"from": "duels"})
        return
    with open_arena(SCREEN) as arena:

        def filmed(episode: Episode) -> Episode:
            views = map(arena.view, episode.shooter, episode.opponent)
            return replace(episode, frames=(resized(view, frame_size) for view in views))

        write_recording(folder, map(filmed, episodes), frame_size, {"from": "duels"})


def _still_viewer(path: np.ndarray, watcher: complex) -> np.ndarray:
    """The other player's mean place, moved back as far as the room allows until the whole path is in view."""
    centre = path.mean()
    yaw = np.angle(centre - watcher, deg=True)
    seen = (path - centre) / facing(yaw)
    needed = np.maximum(np.abs(seen.imag) / np.tan(np.radians(IN_VIEW_DEG)), NEAREST_IN_VIEW) - seen.real
    place = inside(centre - max(abs(centre - watcher), needed.max()) * facing(yaw))
    return np.array([place.real, place.imag, np.angle(centre - place, deg=True) % 360])
