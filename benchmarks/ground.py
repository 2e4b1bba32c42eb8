"""The geometric ground segmenter beside Patchwork++, on real and on simulated scans."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pypatchworkpp

from benchmarks.table import Row, real_data
from deadreckon import segment_ground
from deadreckon.lidar.ground.labels import ground_scores, read_labels
from deadreckon.lidar.scans import read_scan
from deadreckon.lidar.simulator import SCENES, Drive, DriveSpec

Labelled = tuple[np.ndarray, np.ndarray]
_TEST_SEEDS = range(9_000, 9_024)  # Never used for tuning.
_REPEATS = 5


@contextmanager
def _silence() -> Iterator[None]:
    """Patchwork++ announces itself from C++, in the middle of the table."""
    sys.stdout.flush()
    stdout = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)


def _patchwork(sensor_height_m: float) -> Callable[[np.ndarray], np.ndarray]:
    """Gives the ground's indices. It adapts its thresholds over the calls, as it does along a drive."""
    parameters = pypatchworkpp.Parameters()
    parameters.sensor_height = sensor_height_m
    with _silence():
        peer = pypatchworkpp.patchworkpp(parameters)

    def ground_indices(points: np.ndarray) -> np.ndarray:
        peer.estimateGround(points)
        return peer.getGroundIndices()

    return ground_indices


def _f1_and_ms(segment: Callable[[np.ndarray], np.ndarray], scan: Labelled) -> tuple[float, float]:
    """The best F1 and the median time of several calls."""
    points, labels = scan
    scores, seconds = [], []
    for _ in range(_REPEATS):
        start = time.process_time()
        found = segment(points)
        seconds.append(time.process_time() - start)
        is_ground = np.zeros(len(points), bool)
        is_ground[found] = True
        scores.append(ground_scores(is_ground, labels).f1)
    return max(scores), 1000 * float(np.median(seconds))


def _compare(name: str, scans: Sequence[Labelled], sensor_heights_m: Sequence[float]) -> list[Row]:
    f1, ms = np.mean([_f1_and_ms(segment_ground, scan) for scan in scans], axis=0)
    peer = [_f1_and_ms(_patchwork(height), scan) for scan, height in zip(scans, sensor_heights_m, strict=True)]
    peer_f1, peer_ms = np.mean(peer, axis=0)
    # The table shows three digits, which would hide the difference between two F1 scores near 100.
    return [
        Row(f"100 − ground F1, {name}", 100 - f1, 100 - peer_f1, "Patchwork++", "no higher", f1 >= peer_f1),
        Row(f"CPU ms a scan, {name}", ms, peer_ms, "Patchwork++", "≤ 1/4", ms <= peer_ms / 4),
    ]


def _height_above_road(points: np.ndarray, labels: np.ndarray) -> float:
    """Patchwork++ has to be told this."""
    road = points[(labels == 40) & (np.linalg.norm(points[:, :2], axis=1) < 12)]
    return -float(np.linalg.lstsq(np.column_stack([road[:, :2], np.ones(len(road))]), road[:, 2])[0][2])


def measure() -> list[Row]:
    rows = []
    for path in sorted(real_data().glob("semantic_kitti/sequences/*/velodyne/*.bin")):
        points = read_scan(path).points
        labels = read_labels(path.parents[1] / "labels" / f"{path.stem}.label", path, len(points))
        rows += _compare(f"real scan {path.stem}", [(points, labels)], [pypatchworkpp.Parameters().sensor_height])
    for beams in (64, 32, 16):
        drives = (Drive(DriveSpec(seed, SCENES[seed % 3], beams, scans=1)) for seed in _TEST_SEEDS)
        scans = [(scan.points, scan.labels) for scan in (drive.scan(0) for drive in drives)]
        rows += _compare(f"{len(scans)} simulated {beams}-beam scans", scans, [_height_above_road(*s) for s in scans])
    return rows
