"""How fast simulated drives are made."""

import time

from benchmarks.table import Row
from deadreckon.lidar.simulator import SCENES, Drive, DriveSpec

_SCANS = 150


def _scans_a_second(spec: DriveSpec) -> float:
    start = time.process_time()
    drive = Drive(spec)
    for index in range(len(drive)):
        drive.scan(index)
    return len(drive) / (time.process_time() - start)


def measure() -> list[Row]:
    Drive(DriveSpec(scans=1)).scan(0)  # Compile first.
    rows = []
    for scene in SCENES:
        rate = _scans_a_second(DriveSpec(scene=scene, scans=_SCANS))
        what = f"full 64-beam scans a CPU second, building the scenery included ({scene})"
        rows.append(Row(what, rate, target="≥ 20", met=rate >= 20))
    thinned = _scans_a_second(DriveSpec(scans=_SCANS, columns=512))
    return [*rows, Row("the same with 512 columns (town)", thinned)]
