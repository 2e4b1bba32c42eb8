"""Drives with a pose for every scan, to train and test on: simulated, KITTI's, or a user's with `map`'s estimates."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from deadreckon.cache import Cache, fingerprint_files
from deadreckon.lidar.network.prepared import write_prepared
from deadreckon.lidar.network.sampling import Sampling
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.scans import Scan, open_scans
from deadreckon.lidar.scans.files import SCAN_SUFFIXES
from deadreckon.lidar.scans.kitti import KittiSequence
from deadreckon.lidar.scans.layouts import BAG_SUFFIXES
from deadreckon.lidar.sensors import correct_points
from deadreckon.lidar.simulator import Drive, DriveSpec

_FIRST_MOVING_LABEL = 252  # SemanticKITTI's
_RECORDING_ENDINGS = (*SCAN_SUFFIXES, *BAG_SUFFIXES, ".zstd", "times.txt", "timestamps.txt")


class PosedDrive(ABC):
    name: str
    length: int
    sensor: str | None = None
    code: tuple[str, ...]
    """The modules whose source shapes its scans and poses."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """JSON that changes whenever its scans or poses do."""

    @abstractmethod
    def scans(self) -> Iterator[Scan]: ...

    @abstractmethod
    def poses(self) -> np.ndarray:
        """(N, 4, 4), in the first scan's frame."""

    def posed_points(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each scan's corrected (M, 3) points, and its pose."""
        return zip((correct_points(scan.points, self.sensor) for scan in self.scans()), self.poses(), strict=True)

    def moving_points(self, scan: int) -> np.ndarray:
        """(M, 3) points of that scan which are known to move."""
        return np.empty((0, 3))

    def prepared(self, sampling: Sampling, cache: Cache) -> Path:
        """The folder in the cache that `PreparedDrive` reads."""
        settings = {"drive": self.identity(), "sensor": self.sensor, "sampling": sampling.identity()}
        code = [*self.code, correct_points.__module__, write_prepared.__module__]
        return cache.entry(
            "scans", settings, code, lambda folder: write_prepared(folder, self.posed_points(), sampling)
        )


class SimulatedDrive(PosedDrive):
    code = (Drive.__module__,)

    def __init__(self, spec: DriveSpec) -> None:
        self.spec, self.name, self.length = spec, f"{spec.scene}-{spec.seed}", spec.scans

    def identity(self) -> dict[str, Any]:
        return asdict(self.spec)

    def scans(self) -> Iterator[Scan]:
        drive = Drive(self.spec)
        for index, time in enumerate(drive.times):
            scan = drive.scan(index)
            yield Scan(scan.points, float(time), None if self.spec.deskewed else scan.point_times)

    def poses(self) -> np.ndarray:
        return Drive(self.spec).world_from_sensor

    def moving_points(self, scan: int) -> np.ndarray:
        points, _, labels = Drive(self.spec).scan(scan)
        return points[labels >= _FIRST_MOVING_LABEL, :3]


class KittiDrive(PosedDrive):
    code = (KittiSequence.__module__,)

    def __init__(self, root: str | Path, number: int | str) -> None:
        self._sequence = sequence = KittiSequence(root, number)
        self.name, self.length, self.sensor = sequence.name, len(sequence), sequence.sensor
        # Read now, so that a fault in a test sequence shows before the training and not after it.
        self._poses, _ = sequence.true_poses(), sequence.times

    def identity(self) -> dict[str, Any]:
        sequence = self._sequence
        return {"files": fingerprint_files([*sequence.scan_files, sequence.poses_file, sequence.folder / "calib.txt"])}

    def scans(self) -> Iterator[Scan]:
        return map(self._sequence.scan, range(self.length))

    def poses(self) -> np.ndarray:
        return self._poses


class EstimatedDrive(PosedDrive):
    """The scans numbered in `stretch` of any recording, with the poses that `map` finds for them."""

    code = (__name__, "deadreckon.lidar.registration.scan_to_map")

    def __init__(self, name: str, path: Path, topic: str | None, sensor: str | None, stretch: range) -> None:
        self.name, self.length, self.sensor = name, len(stretch), sensor
        self._path, self._topic, self._stretch = path, topic, stretch

    def identity(self) -> dict[str, Any]:
        found = sorted(self._path.rglob("*")) if self._path.is_dir() else [self._path]
        # Not every file: with the run's own outputs below the scans, a killed training could never be found again.
        files = (path for path in found if path.name.lower().endswith(_RECORDING_ENDINGS))
        stretch = self._stretch.start, self._stretch.stop
        return {"files": fingerprint_files(filter(Path.is_file, files)), "topic": self._topic, "stretch": stretch}

    def scans(self) -> Iterator[Scan]:
        return islice(open_scans(self._path, self._topic), self._stretch.start, self._stretch.stop)

    def poses(self) -> np.ndarray:
        return np.array([pose for _, pose in self.posed_points()])

    def posed_points(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        odometry = Odometry("map", self.sensor)
        for number, scan in enumerate(self.scans()):
            pose = odometry.step(scan.points, scan.time, scan.point_times)
            # A scan with no points makes no pair: that keeps out guessed poses, and the first, which is not deskewed.
            is_sound = number > 0 and odometry.status == "ok"
            yield odometry.corrected_points[: None if is_sound else 0], pose
