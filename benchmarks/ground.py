"""Both ground segmenters beside Patchwork++, on the labelled real scans."""

import os
import sys
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pypatchworkpp
import torch

from benchmarks.table import Quality, Row, real_data
from deadreckon import segment_ground
from deadreckon.lidar.ground.augmentation import Labelled
from deadreckon.lidar.ground.labels import ground_scores, read_labels
from deadreckon.lidar.scans import read_scan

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


def beside_patchwork(name: str, scans: Sequence[Labelled], sensor_heights_m: Sequence[float]) -> list[Row]:
    f1, ms = np.mean([_f1_and_ms(segment_ground, scan) for scan in scans], axis=0)
    peer = [_f1_and_ms(_patchwork(height), scan) for scan, height in zip(scans, sensor_heights_m, strict=True)]
    peer_f1, peer_ms = np.mean(peer, axis=0)
    # The table shows three digits, which would hide the difference between two F1 scores near 100.
    return [
        Quality(f"geometric: 100 − F1, {name}", 100 - f1, 100 - peer_f1, "Patchwork++", "no higher", f1 >= peer_f1),
        Row(f"geometric: CPU ms a scan, {name}", ms, peer_ms, "Patchwork++", "≤ 1/4", ms <= peer_ms / 4),
    ]


def _network_ms(points: np.ndarray, threads: int, clock: Callable[[], float]) -> float:
    usual_threads = torch.get_num_threads()
    torch.set_num_threads(threads)
    seconds = timeit.repeat(lambda: segment_ground(points, "network"), timer=clock, number=1, repeat=2 * _REPEATS)
    torch.set_num_threads(usual_threads)
    return 1000 * float(np.median(seconds))


def measure() -> list[Row]:
    rows = []
    for path in sorted(real_data().glob("semantic_kitti/sequences/*/velodyne/*.bin")):
        points, name = read_scan(path).points, f"real scan {path.stem}"
        labels = read_labels(path.parents[1] / "labels" / f"{path.stem}.label", path, len(points))
        rows += beside_patchwork(name, [(points, labels)], [pypatchworkpp.Parameters().sensor_height])
        f1, ms = ground_scores(segment_ground(points, "network"), labels).f1, _network_ms(points, 2, time.perf_counter)
        rows.append(Quality(f"network: 100 − F1, {name}", 100 - f1, target="≤ 3", met=f1 >= 97))
        rows.append(Row(f"network: ms a scan on two threads, {name}", ms, target="≤ 100", met=ms <= 100))
        rows.append(Row(f"network: CPU ms a scan on one thread, {name}", _network_ms(points, 1, time.process_time)))
    return rows
