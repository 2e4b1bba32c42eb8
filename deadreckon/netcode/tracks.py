"""Where players truly were: what the server knows, and what every method is judged against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from deadreckon.errors import InputError

_AXES = {"x": [1, 2, 0], "y": [2, 0, 1], "z": [0, 1, 2]}


def axes_with_up_last(up: str) -> list[int]:
    """A game's axes in the order that tracks hold them. Each order keeps the handedness."""
    if not isinstance(up, str) or up.lower() not in _AXES:
        raise InputError(f"up must be x, y or z, not {up!r}")
    return _AXES[up.lower()]


@dataclass(frozen=True, eq=False)
class Tracks:
    """Rows of one player's state, in segments: episodes, or lives. Nothing is predicted across two segments."""

    time: np.ndarray
    """(N,) seconds, increasing within a segment."""
    position: np.ndarray
    """(N, 2), or (N, 3) with the height last."""
    yaw: np.ndarray
    """(N,) degrees counter-clockwise; NaN if unknown."""
    lengths: np.ndarray
    """(S,) rows in each segment."""
    keys: np.ndarray | None = None
    """(N, 3) the forward, side and turn (degrees) that led to each row. Only ever a label, never an input."""
    shooter: np.ndarray | None = None
    """(N, 3) x, y and yaw of the lagging player, where there is one."""
    others: np.ndarray | None = None
    """(N, O, 4) the offset and velocity of the nearest other players at each row; NaN where there are too few."""
    trails: np.ndarray | None = None
    """(N, …) what a forecaster has noted by each row of where players walk; see `Predictor.receive`."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One after another. What only some of them have is dropped."""
        axes = min(part.position.shape[1] for part in parts)

        def column(name: str) -> np.ndarray | None:
            columns = [getattr(part, name) for part in parts]
            return None if any(values is None for values in columns) else np.concatenate(columns)

        return cls(
            time=np.concatenate([part.time for part in parts]),
            position=np.concatenate([part.position[:, :axes] for part in parts]),
            yaw=np.concatenate([part.yaw for part in parts]),
            lengths=np.concatenate([part.lengths for part in parts]),
            keys=column("keys"),
            shooter=column("shooter"),
            others=column("others"),
        )

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def segment(self) -> np.ndarray:
        """(N,) each row's segment."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def starts(self) -> np.ndarray:
        """(S,) each segment's first row."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def durations_s(self) -> np.ndarray:
        """(S,)."""
        return self.age[self.starts + self.lengths - 1]

    @cached_property
    def first_row(self) -> np.ndarray:
        """(N,) where each row's segment starts."""
        return self.starts[self.segment]

    @cached_property
    def last_row(self) -> np.ndarray:
        return self.first_row + self.lengths[self.segment] - 1

    @cached_property
    def age(self) -> np.ndarray:
        """(N,) seconds since each row's segment began."""
        return self.time - self.time[self.first_row]

    @cached_property
    def clock(self) -> np.ndarray:
        """(N,) seconds on one clock, along which the segments lie end to end, a second apart."""
        spans = self.durations_s + 1
        return self.age + (np.cumsum(spans) - spans)[self.segment]

    def position_at(self, clock: np.ndarray) -> np.ndarray:
        """(B, D) along the true path, interpolated linearly."""
        return np.stack([np.interp(clock, self.clock, axis) for axis in self.position.T], axis=1)

    def rows_up_to(self, rows: np.ndarray, count: int) -> np.ndarray:
        """(B, count) the rows that end with each of `rows`; a segment's first row stands in for those before it."""
        return np.maximum(rows[:, None] + np.arange(1 - count, 1), self.first_row[rows, None])
