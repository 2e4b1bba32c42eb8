"""Episodes played in the arena, on disk: poses, keys and the shooter's depth frames.

`recording.json` describes the folder and is written last. Frames are read from disk as they are asked for.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from deadreckon.atomic import write_text
from deadreckon.errors import InputError
from deadreckon.netcode.arena import Arena, open_arena
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.patterns import PATTERNS, RUN_UP_TICS, draw_script
from deadreckon.netcode.tracks import Tracks

FORMAT_VERSION = 1
SPLITS = ("train", "val", "test")
SCREEN = (320, 240)
"""What the engine draws, before it is resized to the frame size."""
_DESCRIPTION, _STATES, _FRAMES = "recording.json", "states.npy", "depth.u8"


@dataclass(frozen=True, eq=False)
class Episode:
    opponent: np.ndarray
    """(T, 3) x, y and yaw at each tic."""
    keys: np.ndarray
    """(T, 3) the opponent's forward, side and turn that led there."""
    shooter: np.ndarray
    """(T, 3)."""
    frames: Iterable[np.ndarray] = ()
    """T of (height, width) uint8, or none."""


class Recording:
    def __init__(self, folder: Path) -> None:
        self._frames_file = folder / _FRAMES
        try:
            description = json.loads((folder / _DESCRIPTION).read_bytes())
            if (version := description["format_version"]) != FORMAT_VERSION:
                raise ValueError(f"format version {version} is not {FORMAT_VERSION}")
            lengths, size = np.array(description["episode_tics"], dtype=np.int64), description["frame_size"]
            self.frame_size: tuple[int, int] | None = (size[0], size[1]) if size else None
            states = np.load(folder / _STATES)
            if states.shape != (lengths.sum(), 9):
                raise ValueError(f"{_STATES} does not hold {lengths.sum()} tics")
            if size and self._frames_file.stat().st_size != len(states) * size[0] * size[1]:
                raise ValueError(f"{_FRAMES} does not hold {len(states)} frames")
        except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder}: not a whole recording ({error})") from error
        time = np.concatenate([np.arange(length) for length in lengths]) / TICS_PER_SECOND
        position, yaw, keys, shooter = (np.ascontiguousarray(part) for part in np.split(states, [2, 3, 6], axis=1))
        self.tracks = Tracks(time, position, yaw[:, 0], lengths, keys, shooter)

    def frames(self, rows: np.ndarray) -> np.ndarray:
        """(…, height, width) uint8 for any array of rows."""
        if self.frame_size is None:
            raise InputError(f"{self._frames_file.parent}: recorded without depth frames")
        # Mapped anew each time, so that frames once read do not stay in this process's memory.
        shape = (len(self.tracks), *self.frame_size[::-1])
        return np.asarray(np.memmap(self._frames_file, dtype=np.uint8, mode="r", shape=shape)[rows])


def write_recording(
    folder: Path, episodes: Iterable[Episode], frame_size: tuple[int, int] | None, origin: Mapping[str, Any]
) -> None:
    """Frames go to disk one at a time. `origin` says how the episodes came about."""
    states = []
    with (folder / _FRAMES).open("wb") as file:
        for episode in episodes:
            states.append(np.hstack([episode.opponent, episode.keys, episode.shooter]))
            file.writelines(frame.tobytes() for frame in episode.frames)
    np.save(folder / _STATES, np.concatenate(states))
    description = {
        "format_version": FORMAT_VERSION,
        "episode_tics": [len(episode) for episode in states],
        "frame_size": frame_size,
        "origin": origin,
    }
    write_text(folder / _DESCRIPTION, json.dumps(description) + "\n")


def record_patterns(
    folder: Path,
    patterns: list[str],
    split: str,
    episodes: int,
    tics: int,
    seed: int,
    frame_size: tuple[int, int] | None,
) -> None:
    """Record `episodes` of each pattern. Every split, pattern and episode has a random stream of its own."""
    streams = ([seed, SPLITS.index(split), list(PATTERNS).index(pattern)] for pattern in patterns)
    scripts = [
        draw_script(pattern, tics, np.random.default_rng([*stream, number]))
        for pattern, stream in zip(patterns, streams, strict=True)
        for number in range(episodes)
    ]
    # The engine's one player first runs as the opponent, on the smallest screen, since every tic is drawn.
    with open_arena() as arena:
        runs = [arena.play(script.start, script.keys)[RUN_UP_TICS:] for script in scripts]

    def watched(arena: Arena | None) -> Iterator[Episode]:
        for script, run in zip(scripts, runs, strict=True):
            frames = (
                (resized(arena.view(script.shooter, pose), frame_size) for pose in run) if arena and frame_size else ()
            )
            yield Episode(run, script.keys[RUN_UP_TICS:], np.tile(script.shooter, (tics, 1)), frames)

    with open_arena(SCREEN) if frame_size else nullcontext() as viewer:
        write_recording(folder, watched(viewer), frame_size, {"patterns": patterns, "split": split, "seed": seed})


def resized(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Averaging over areas keeps movements of less than a pixel visible."""
    return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.BOX))
