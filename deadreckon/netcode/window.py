"""What a client knows of a player: the newest updates that have reached it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deadreckon.jit import kernel
from deadreckon.netcode.tracks import Tracks

MAX_HISTORY = 64


@dataclass(eq=False, slots=True)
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
    trails: np.ndarray | None = None
    """Likewise."""

    @classmethod
    def of_rows(cls, tracks: Tracks, rows: np.ndarray, motion: np.ndarray | None = None) -> Self:
        """The updates at (B, H) `rows`. `motion` is (N, 2, D), if the sender adds it to each."""
        time, count = tracks.time.take(rows), np.ones(len(rows), dtype=np.int64)
        for column in range(1, rows.shape[1]):
            count += rows[:, column] != rows[:, column - 1]
        sent_motion = None if motion is None else motion.take(rows[:, -1], axis=0)
        position = tracks.position.take(rows, axis=0)
        others, trails = (
            None if column is None else column.take(rows[:, -1], axis=0) for column in (tracks.others, tracks.trails)
        )
        return cls(time - time[:, -1:], position, tracks.yaw.take(rows), count, sent_motion, rows, others, trails)

    @property
    def newest(self) -> np.ndarray:
        """(B, D)."""
        return self.position[:, -1]

    def last(self, history: int, count: np.ndarray | None = None) -> Self:
        """Only `history` columns, and of those only each row's newest `count`."""
        count = np.minimum(self.count if count is None else count, history)
        time, position, yaw = _last_columns(self.time, self.position, self.yaw, count, history)
        rows = self.rows
        if rows is not None:
            rows = np.take_along_axis(rows, -np.minimum(np.arange(history, 0, -1), count[:, None]), axis=1)
        return type(self)(time, position, yaw, count, self.sent_motion, rows, self.others, self.trails)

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


@kernel
def _last_columns(
    time: np.ndarray, position: np.ndarray, yaw: np.ndarray, count: np.ndarray, history: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    batch, width, axes = position.shape
    times, positions, yaws = np.empty((batch, history)), np.empty((batch, history, axes)), np.empty((batch, history))
    for row in range(batch):
        for column in range(history):
            kept = np.uint64(width - min(history - column, count[row]))
            times[row, column], yaws[row, column] = time[row, kept], yaw[row, kept]
            for axis in range(axes):
                positions[row, column, axis] = position[row, kept, axis]
    return times, positions, yaws


def blend(values: np.ndarray, ends: np.ndarray, share: np.ndarray) -> np.ndarray:
    """(B, H) values → (B, T), at the places that `Window.bracket` found."""
    begin, end = (np.take_along_axis(values, columns, axis=1) for columns in (ends - 1, ends))
    return begin + share * (end - begin)
