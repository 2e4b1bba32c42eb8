"""The KITTI metric of `map` beside KISS-ICP's, on simulated drives of over 1 km with traffic. About 15 minutes."""

from collections.abc import Iterator

import numpy as np

from benchmarks.peers import KissIcp
from benchmarks.table import Quality, Row
from deadreckon.lidar.drift import drift_scores
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.simulator import Drive, DriveSpec

# Test drives: tune nothing on seeds from 9000 up. Each is the first seed whose drive passes 1 km in so many scans.
_ROUTES = (("town", 9008, 1100), ("country", 9003, 550), ("highway", 9000, 400))
BEAMS = (64, 32, 16)


def drive_specs(beams: int) -> list[DriveSpec]:
    return [DriveSpec(seed, scene, beams, scans, deskewed=False) for scene, seed, scans in _ROUTES]


def measure() -> list[Row]:
    return [row for beams in BEAMS for row in rows(beams, [_track(spec) for spec in drive_specs(beams)])]


def rows(beams: int, runs: list[dict[str, np.ndarray]]) -> Iterator[Row]:
    ours, peer = (drift_scores(*((run[name], run["truth"]) for run in runs)) for name in ("ours", "peer"))
    thirds = drift_scores(*((run["thirds"], run["truth"][::3]) for run in runs))
    for key, unit in (("t_rel", "%"), ("r_rel", "deg/100 m")):
        drift, peer_drift, third_drift = (float(scores[key] or np.nan) for scores in (ours, peer, thirds))
        what = f"KITTI metric, simulated, {beams} beams, {unit}"
        yield Quality(what, drift, peer_drift, "KISS-ICP", "at most 0.5×", drift <= peer_drift / 2)
        for (scene, *_), run in zip(_ROUTES, runs, strict=True):
            alone = (float(drift_scores((run[name], run["truth"]))[key] or np.nan) for name in ("ours", "peer"))
            yield Quality(f"{what}, {scene} alone", next(alone), next(alone), "KISS-ICP")
        yield Quality(
            f"{what}, every third scan", third_drift, drift, "all", "at most 1.3×", third_drift <= 1.3 * drift
        )


def _track(spec: DriveSpec) -> dict[str, np.ndarray]:
    drive = Drive(spec)
    methods = {"ours": (Odometry(), 1), "thirds": (Odometry(), 3), "peer": (Odometry(KissIcp()), 1)}
    poses: dict[str, list[np.ndarray]] = {name: [] for name in methods}
    for number, time in enumerate(drive.times):
        scan = drive.scan(number)
        for name, (odometry, stride) in methods.items():
            if number % stride == 0:
                poses[name].append(odometry.step(scan.points, time, scan.point_times))
    return {"truth": drive.world_from_sensor} | {name: np.array(found) for name, found in poses.items()}
