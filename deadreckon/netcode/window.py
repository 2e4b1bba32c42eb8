"""What a client knows of a player: the newest updates that have reached it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deadreckon.netcode.tracks import Tracks

MAX_HISTORY = 64


@dataclass(frozen=True, eq=False)
class Window:
    """B players' or moments' last H updates, in order of sending. With fewer than H, the oldest is repeated."""

    time: np.ndarray
    """(B, H) seconds relative to the newest, so 0 in the last column."""
    position: np.ndarray
    """(B, H, D); a third axis is the height."""
    yaw: np.ndarray
    """(B, H) degrees; NaN if unknown."""
    count: np.ndarray
    """(B,) how many of the H are distinct."""
    sent_motion: np.ndarray | None = None
    """(B, 2, D) the velocity and acceleration that came with the newest; NaN where none did."""
    rows: np.ndarray | None = None
    """(B, H) where the updates lie in their recording, for a method that looks at its frames."""
    others: np.ndarray | None = None
    """(B, O, 4) as in `Tracks`, at the newest update."""

    @classmethod
    def of_rows(cls, tracks: Tracks, rows: np.ndarray, motion: np.ndarray | None = None) -> Self:
        """The updates at (B, H) `rows`. `motion` is (N, 2, D), if the sender adds it to each."""
        time, count = tracks.time.take(rows), np.ones(len(rows), dtype=np.int64)
        for column in range(1, rows.shape[1]):
            count += rows[:, column] != rows[:, column - 1]
        sent_motion = None if motion is None else motion.take(rows[:, -1], axis=0)
        position = tracks.position.take(rows, axis=0)
        others = None if tracks.others is None else tracks.others.take(rows[:, -1], axis=0)
        return cls(time - time[:, -1:], position, tracks.yaw.take(rows), count, sent_motion, rows, others)

    @property
    def newest(self) -> np.ndarray:
        """(B, D)."""
        return self.position[:, -1]

    def last(self, history: int, count: np.ndarray | None = None) -> Self:
        """Only `history` columns, and of those only each row's newest `count`."""
        count = np.minimum(self.count if count is None else count, history)
        ends = self.time.shape[1] * np.arange(1, len(count) + 1)
        kept = ends[:, None] - np.minimum(np.arange(history, 0, -1), count[:, None])
        rows = None if self.rows is None else self.rows.take(kept)
        position = self.position.reshape(-1, self.position.shape[2]).take(kept, axis=0)
        return replace(
            self, time=self.time.take(kept), position=position, yaw=self.yaw.take(kept), count=count, rows=rows
        )

    def bracket(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (B, T) times, the column of the update that ends each one's interval, and how far through it lies.

        Before the oldest update the share is negative, and after the newest it is above 1.
        """
        width = self.time.shape[1]
        ends = (self.time[:, None, :] < times[:, :, None]).sum(axis=2)
        ends = np.minimum(np.maximum(ends, width + 1 - self.count[:, None]), width - 1)
        begin, end = (np.take_along_axis(self.time, columns, axis=1) for columns in (ends - 1, ends))
        return ends, (times - begin) / np.where(end > begin, end - begin, 1)

    def moved_by(self, displacement: np.ndarray) -> np.ndarray:
        """(B, D) the newest positions plus a (B,) complex displacement, at the same height."""
        position = self.newest.copy()
        position[:, 0] += displacement.real
        position[:, 1] += displacement.imag
        return position


def blend(values: np.ndarray, ends: np.ndarray, share: np.ndarray) -> np.ndarray:
    """(B, H) values → (B, T), at the places that `Window.bracket` found."""
    begin, end = (np.take_along_axis(values, columns, axis=1) for columns in (ends - 1, ends))
    return begin + share * (end - begin)
