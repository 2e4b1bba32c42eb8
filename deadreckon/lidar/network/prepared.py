"""A drive's scans as a network takes them: sampled once, kept in the cache, and read back one at a time."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from deadreckon.lidar.network.sampling import Sampling

_ROW_BYTES = 16


def write_prepared(folder: Path, scans: Iterable[tuple[np.ndarray, np.ndarray]], sampling: Sampling) -> None:
    """`scans` gives each scan's corrected (N, 3) points and its (4, 4) pose."""
    counts, poses = [], []
    with (folder / "points.f32").open("wb") as file:
        for points, world_from_sensor in scans:
            sample = sampling(points)
            sample.tofile(file)
            counts.append(len(sample))
            poses.append(world_from_sensor)
    np.savez(folder / "index.npz", counts=counts, world_from_sensor=poses)


class PreparedDrive:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "points.f32"
        with np.load(folder / "index.npz") as index:
            self.counts: np.ndarray = index["counts"]
            self.world_from_sensor: np.ndarray = index["world_from_sensor"]
        self._starts = np.cumsum(self.counts) - self.counts

    def sample(self, scan: int) -> np.ndarray:
        # Read, not mapped: mapped pages would count towards the process's memory.
        values = np.fromfile(self._file, np.float32, 4 * self.counts[scan], offset=_ROW_BYTES * self._starts[scan])
        return values.reshape(-1, 4)
