"""`map` beside KISS-ICP on the real drives: the time a scan through `Odometry.step`, and short drift."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.peers import REAL_DRIVES, KissIcp, RealDrive, real_drive, trajectory
from benchmarks.table import Row
from deadreckon.lidar.drift import drift_scores


def measure() -> list[Row]:
    return [row for name in REAL_DRIVES for row in _rows(name, real_drive(name))]


def _rows(name: str, drive: RealDrive) -> Iterator[Row]:
    third_poses = trajectory("map", drive.scans[::3], drive.sensor)  # First, so that it compiles the kernels.
    (poses, our_ms), (peer_poses, peer_ms) = _timed("map", drive), _timed(KissIcp(), drive)
    yield Row(
        f"time a scan, real drive {name}, ms", our_ms, peer_ms, "KISS-ICP", "at most 0.1×", our_ms <= peer_ms / 10
    )

    ours, peer = drift_scores((poses, drive.truth)), drift_scores((peer_poses, drive.truth))
    thirds = drift_scores((third_poses, drive.truth[::3]))
    for key, unit in (("t_short", "%"), ("r_short", "deg/100 m")):
        drift, peer_drift, third_drift = (float(scores[key] or np.nan) for scores in (ours, peer, thirds))
        what = f"short drift, real drive {name} (development data), {unit}"
        yield Row(what, drift, peer_drift, "KISS-ICP", "at most 1.05×", drift <= 1.05 * peer_drift)
        yield Row(f"{what}, every third scan", third_drift, drift, "all", "at most 1.3×", third_drift <= 1.3 * drift)


def _timed(method: Any, drive: RealDrive) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    poses = trajectory(method, drive.scans, drive.sensor)
    return poses, 1000 * (time.perf_counter() - started) / len(poses)
