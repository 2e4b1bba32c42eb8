"""The KITTI odometry data set, as it is downloaded. Nothing is ever written to it."""

from functools import cached_property
from pathlib import Path

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.pose_files import read_calibration, read_poses, read_times
from deadreckon.lidar.poses import change_frame, inverse, relative_to_first
from deadreckon.lidar.scans.files import read_scans
from deadreckon.lidar.scans.folder import rows_for, scan_series
from deadreckon.lidar.scans.scan import Scan


class KittiSequence:
    """One sequence. `root` holds `sequences/` and `poses/`, or the `dataset/` folder that holds them."""

    sensor = "kitti"

    def __init__(self, root: str | Path, number: int | str) -> None:
        root = Path(root).expanduser()
        dataset = root / "dataset" if (root / "dataset" / "sequences").is_dir() else root
        if not (dataset / "sequences").is_dir():
            cause = "it has no sequences/ or dataset/sequences/ folder" if root.is_dir() else "there is no such folder"
            raise InputError(f"{root} is not the root of KITTI odometry: {cause}")
        self.name = str(number).zfill(2)
        self.folder = dataset / "sequences" / self.name
        self.poses_file = dataset / "poses" / f"{self.name}.txt"
        if not (self.folder / "velodyne").is_dir():
            present = ", ".join(sorted(path.parent.name for path in dataset.glob("sequences/*/velodyne"))) or "none"
            raise InputError(
                f"sequence {self.name} is missing: there is no {self.folder / 'velodyne'} "
                f"(sequences with scans: {present})"
            )
        self.scan_files, _ = scan_series(self.folder / "velodyne")

    def __len__(self) -> int:
        return len(self.scan_files)

    def scan(self, index: int) -> Scan:
        return next(read_scans([self.scan_files[index]], self.times[[index]]))

    @cached_property
    def times(self) -> np.ndarray:
        """(N,) seconds."""
        path = self._existing(self.folder / "times.txt", "data_odometry_calib.zip")
        return rows_for(self.scan_files, read_times(path), path)

    @cached_property
    def camera_from_lidar(self) -> np.ndarray:
        return read_calibration(self._existing(self.folder / "calib.txt", "data_odometry_calib.zip"))

    def true_poses(self) -> np.ndarray:
        """(N, 4, 4) in the LiDAR's frame, relative to the first."""
        poses = read_poses(self._existing(self.poses_file, "data_odometry_poses.zip, for 00 to 10")).poses
        if len(poses) != len(self):
            raise InputError(
                f"sequence {self.name} has {len(self):,} scans in {self.folder / 'velodyne'}, "
                f"but {len(poses):,} poses in {self.poses_file}"
            )
        return relative_to_first(change_frame(poses, inverse(self.camera_from_lidar)))

    def _existing(self, path: Path, archive: str) -> Path:
        if not path.is_file():
            raise InputError(f"sequence {self.name} lacks {path}, which comes in {archive}")
        return path
