"""The short drift of `network` on the real drives, beside that of `icp`, `gicp` and `map+network`."""

from benchmarks.drift_rows import short_drift_rows
from benchmarks.peers import REAL_DRIVES, real_drive, trajectory
from benchmarks.table import Row
from deadreckon.lidar.drift import drift_scores


def measure() -> list[Row]:
    rows: list[Row] = []
    for name in REAL_DRIVES:
        scans, sensor, truth = real_drive(name)
        ours = drift_scores((trajectory("network", scans, sensor), truth))
        what = f"network, short drift, real drive {name} (development data)"
        for baseline in ("icp", "gicp", "map+network"):
            rows += short_drift_rows(
                what, ours, drift_scores((trajectory(baseline, scans, sensor), truth)), baseline, None
            )
    return rows
