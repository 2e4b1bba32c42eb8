"""FOR and SOR over a whole recording, beside the paper's way: a `numpy.polyfit` for each update."""

import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.table import Row
from deadreckon.netcode.link import Link
from deadreckon.netcode.patterns import WARM_UP_S
from deadreckon.netcode.recording import Recording, record_patterns
from deadreckon.netcode.regression import FirstOrder, SecondOrder
from deadreckon.netcode.scoring import score
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

_LINK = Link(latency_ms=200)
_HORIZON_S = _LINK.latency_ms / 1000


def _ours(tracks: Tracks, rows: np.ndarray, method: FirstOrder) -> np.ndarray:
    return method(Window.of_rows(tracks, tracks.rows_up_to(rows, method.history)), np.full(len(rows), _HORIZON_S))


def _polyfit_loop(tracks: Tracks, rows: np.ndarray, method: FirstOrder) -> np.ndarray:
    estimates = np.empty((len(rows), 2))
    for sample, row in enumerate(rows):
        seen = slice(row + 1 - method.history, row + 1)
        curve = np.polyfit(tracks.time[seen] - tracks.time[row], tracks.position[seen], method.degree)
        estimates[sample] = np.polyval(curve, _HORIZON_S)
    return estimates


def _cpu_s(work: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=3)) / number


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        record_patterns(Path(folder), ["zigzag"], "test", episodes=50, tics=140, seed=0, frame_size=None)
        tracks = Recording(Path(folder)).tracks
    table = []
    for name, method in (("FOR", FirstOrder(2)), ("SOR", SecondOrder(3)), ("SOR", SecondOrder(8))):
        whole_scorer = partial(score, tracks, _LINK, method, WARM_UP_S)
        rows = whole_scorer().rows
        ours, loop = (partial(way, tracks, rows, method) for way in (_ours, _polyfit_loop))
        ours_us, loop_us, scorer_us = (
            1e6 * _cpu_s(work, number) / len(rows) for work, number in ((ours, 50), (loop, 1), (whole_scorer, 50))
        )
        difference, name = float(np.abs(ours() - loop()).max()), f"{name}, H = {method.history}"
        what = f"{name}: CPU µs an update, over a recording of {len(rows):,}"
        table += [
            Row(what, ours_us, loop_us, "polyfit loop", "≤ 0.01×", ours_us <= loop_us / 100),
            Row(f"{name}: the same, with the link and the true path", scorer_us, loop_us, "polyfit loop"),
            Row(f"{name}: greatest difference from polyfit, units", difference, target="< 1e-6", met=difference < 1e-6),
        ]
    return table
