"""Running odometry over a whole recording."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.drift import DEFAULT_PERIOD_S, Drive
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.point_map import PointMap
from deadreckon.lidar.scans import Scan, ScanSource


@dataclass
class Track:
    """What is known of a recording so far. Poses are the LiDAR's, and the map is in the frame of the first."""

    source: ScanSource
    point_map: PointMap | None = None
    poses: list[np.ndarray] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    statuses: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)

    def follow(self, odometry: Odometry) -> Generator[np.ndarray, None, None]:
        """Record and yield each scan's pose. What was recorded stays if this raises or is abandoned."""
        for scan in _read_ahead(self.source):
            try:
                pose = odometry.step(scan.points, scan.time, scan.point_times)
            except InputError as error:
                raise InputError(f"{self.source.path}, {scan.name}: {error}") from error
            assumed_time = self.times[-1] + DEFAULT_PERIOD_S if self.times else 0.0
            self.poses.append(pose)
            self.times.append(assumed_time if scan.time is None else scan.time)
            self.statuses.append(odometry.status)
            self.names.append(scan.name)
            if self.point_map is not None and odometry.status != "coasted":
                self.point_map.add(odometry.corrected_points, pose)
            yield pose

    @property
    def drive(self) -> Drive:
        truth = None if self.source.truth is None else self.source.truth[: len(self.poses)]
        return Drive(np.array(self.poses), truth, np.array(self.times), self.statuses)


def _read_ahead(source: ScanSource) -> Iterator[Scan]:
    """Reads the next scan while the caller works on this one."""
    scans = source.read()
    with ThreadPoolExecutor(1) as reader:
        try:
            coming = reader.submit(next, scans, None)
            while (scan := coming.result()) is not None:
                coming = reader.submit(next, scans, None)
                yield scan
        finally:
            reader.submit(scans.close)  # A bag's database must be closed by the thread that opened it.
