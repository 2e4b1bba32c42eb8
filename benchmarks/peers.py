"""What people use today, behind `Odometry`, so that it gets the same corrections, times and deskewing as we do."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import small_gicp
from kiss_icp.config import load_config
from kiss_icp.kiss_icp import KissICP

from benchmarks.table import real_data
from deadreckon.lidar.drift import DEFAULT_PERIOD_S
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.pose_files import read_poses
from deadreckon.lidar.poses import inverse, relative_to_first
from deadreckon.lidar.registration.sweep import Sweep
from deadreckon.lidar.registration.tracker import Estimate, Prediction
from deadreckon.lidar.scans import Scan, open_scans

THREADS = min(os.cpu_count() or 1, 2)

# Where each real drive lies, and its preset. The bare folder holds a raw drive's scans.
REAL_DRIVES = {
    "04": ("kitti/sequences/04", "kitti"),
    "0013": ("kitti_raw/2011_09_26/2011_09_26_drive_0013_sync", "kitti_raw"),
    "0005": ("loose_scans/0005", "kitti_raw"),
}


class KissIcp:
    """KISS-ICP with its default settings, as a `Tracker`.

    It has no clock and deskews to a sweep's end. Given our prediction and sweeps deskewed to their middle, it copes
    with left-out scans too, and its poses are for the same moments as the true ones.
    """

    def __init__(self, threads: int = THREADS) -> None:
        self._config = load_config(None)
        self._config.data.deskew = False
        self._config.registration.max_num_threads = threads

    def start(self, sweep: Sweep, estimate: Estimate) -> bool:
        self._kiss = KissICP(self._config)
        self._kiss.last_pose = estimate.world_from_sensor
        self._register(sweep, estimate.sweep_twist)
        return True

    def track(self, sweep: Sweep, prediction: Prediction) -> Estimate:
        self._kiss.last_delta = inverse(self._kiss.last_pose) @ prediction.world_from_sensor
        self._register(sweep, prediction.sweep_twist)
        return Estimate(self._kiss.last_pose, prediction.sweep_twist)

    def _register(self, sweep: Sweep, sweep_twist: np.ndarray) -> None:
        self._kiss.register_frame(sweep.deskewed(sweep_twist).astype(np.float64), np.empty(0))


class SmallGicp:
    """Frame-to-frame GICP from `small_gicp`, on a grid of 0.25 m, as a `PairMatcher`."""

    def __init__(self, threads: int = THREADS) -> None:
        self._threads = threads

    def prepare(self, points: np.ndarray) -> Any:
        return small_gicp.preprocess_points(points.astype(np.float64), 0.25, num_threads=self._threads)

    def match(self, previous: Any, current: Any, guess: np.ndarray) -> np.ndarray:
        (target, tree), (source, _) = previous, current
        return small_gicp.align(target, source, tree, guess, num_threads=self._threads).T_target_source


class RealDrive(NamedTuple):
    scans: list[Scan]
    """In memory, each with a time."""
    sensor: str
    truth: np.ndarray


def real_drive(name: str) -> RealDrive:
    folder, sensor = REAL_DRIVES[name]
    scans = [
        Scan(scan.points, number * DEFAULT_PERIOD_S if scan.time is None else scan.time)
        for number, scan in enumerate(open_scans(real_data() / folder))
    ]
    truth = read_poses(real_data() / "reference" / f"{name}.txt").poses[: len(scans)]
    return RealDrive(scans, sensor, relative_to_first(truth))


def trajectory(method: Any, scans: Iterable[Scan], sensor: str | None = None) -> np.ndarray:
    """(N, 4, 4) poses by one of our methods, or by a peer such as `KissIcp()`."""
    odometry = Odometry(method, sensor)
    return np.array([odometry.step(scan.points, scan.time, scan.point_times) for scan in scans])
