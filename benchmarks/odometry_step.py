"""`map` and `network` beside their peers on the real drives: the time a scan in `Odometry.step`, and short drift."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.drift_rows import short_drift_rows
from benchmarks.peers import REAL_DRIVES, KissIcp, RealDrive, SmallGicp, real_drive, trajectory
from benchmarks.table import Row
from deadreckon.lidar.drift import drift_scores


def measure() -> list[Row]:
    return [row for name in REAL_DRIVES for row in _rows(name, real_drive(name))]


def _rows(name: str, drive: RealDrive) -> Iterator[Row]:
    # These two come first, so that they compile the kernels.
    thirds = drift_scores((trajectory("map", drive.scans[::3], drive.sensor), drive.truth[::3]))
    trajectory("network", drive.scans[:3], drive.sensor)
    scores, ms = {}, {}
    for label, method in {"map": "map", "network": "network", "kiss": KissIcp(), "gicp": SmallGicp()}.items():
        poses, ms[label] = _timed(method, drive)
        scores[label] = drift_scores((poses, drive.truth))

    for method, most in (("map", 0.1), ("network", 0.5)):
        what = f"{method}, time a scan, real drive {name}, ms"
        yield Row(what, ms[method], ms["kiss"], "KISS-ICP", f"at most {most}×", ms[method] <= most * ms["kiss"])
    what = f"short drift, real drive {name} (development data)"
    yield from short_drift_rows(f"map, {what}", scores["map"], scores["kiss"], "KISS-ICP", 1.05)
    yield from short_drift_rows(f"map on every third scan, {what}", thirds, scores["map"], "all scans", 1.3)
    yield from short_drift_rows(f"network, {what}", scores["network"], scores["gicp"], "small_gicp", 1.05)


def _timed(method: Any, drive: RealDrive) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    poses = trajectory(method, drive.scans, drive.sensor)
    return poses, 1000 * (time.perf_counter() - started) / len(poses)
