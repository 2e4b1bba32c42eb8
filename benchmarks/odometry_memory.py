"""The memory of a process that runs `map` over 5,000 scans of one simulated drive. About two minutes."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.table import Row
from deadreckon.lidar.odometry import Odometry

_SCANS = 5000
_SETTLED_AFTER = 1000
_FLAT_MB = 10
_RSS_UNITS_A_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024

_odometry = Odometry()


def measure() -> list[Row]:
    # Imported here and stepped elsewhere, so that the simulator's memory is not counted.
    from deadreckon.lidar.simulator import Drive, DriveSpec

    drive = Drive(DriveSpec(seed=9000, scene="country", beams=16, scans=_SCANS, deskewed=False))
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as worker:
        scans = map(drive.scan, range(_SCANS))
        peaks_mb = [worker.submit(_step, scan.points, scan.point_times).result() for scan in scans]
    peak_mb, growth_mb = peaks_mb[-1], peaks_mb[-1] - peaks_mb[_SETTLED_AFTER]
    return [
        Row(f"peak memory over {_SCANS:,} simulated 16-beam scans, MB", peak_mb, target="under 500", met=peak_mb < 500),
        Row(f"its growth after scan {_SETTLED_AFTER:,}, MB", growth_mb, target="flat", met=growth_mb < _FLAT_MB),
    ]


def _step(points: np.ndarray, point_times: np.ndarray) -> float:
    _odometry.step(points, point_times=point_times)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _RSS_UNITS_A_MB
