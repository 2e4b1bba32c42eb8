"""One cleaned scan, and when within the sweep each point was measured."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deadreckon.errors import InputError
from deadreckon.jit import kernel
from deadreckon.lidar.drift import DEFAULT_PERIOD_S
from deadreckon.lidar.registration.twists import carry
from deadreckon.lidar.sensors import Sensor, correct_and_index

_PLAUSIBLE_SWEEP_S = (0.015, 0.22)


@dataclass(frozen=True)
class Sweep:
    points: np.ndarray
    """(M, 3) float32, each in the sensor's frame at the moment that it was measured."""
    duration_s: float = 0.0
    """0 if the points have no times; they then count as measured at once."""
    given_phases: np.ndarray | None = None
    """(M,) float32 from −0.5 at the sweep's start to 0.5 at its end. If None, the azimuth tells."""

    @cached_property
    def phases(self) -> np.ndarray:
        if self.given_phases is not None:
            return self.given_phases
        if not self.duration_s:
            return np.zeros(len(self.points), np.float32)
        return _clockwise_turns(self.points.reshape(-1))

    def deskewed(self, sweep_twist: np.ndarray) -> np.ndarray:
        """(M, 3) points in the frame of mid-sweep, for a sensor that moved by `sweep_twist` from start to end."""
        return carry(self.points, self.phases, sweep_twist) if self.duration_s else self.points


@kernel
def _clockwise_turns(xyz: np.ndarray) -> np.ndarray:
    """`-arctan2(y, x) / 2π` to 3e-6, from a fitted polynomial: it vectorises, and is several times as fast."""
    f = np.float32
    turns = np.empty(len(xyz) // 3, f)
    for i in range(len(turns)):
        x, y = xyz[3 * i], xyz[3 * i + 1]
        slope = min(abs(x), abs(y)) / max(abs(x), abs(y), f(1e-30))
        s = slope * slope
        turn = slope * (
            f(0.1591313) + s * (f(-0.0525378) + s * (f(0.0285586) + s * (f(-0.0134002) + s * f(0.0032497))))
        )
        turn = f(0.25) - turn if abs(y) > abs(x) else turn
        turn = f(0.5) - turn if x < 0 else turn
        turns[i] = turn if y < 0 else -turn
    return turns


def read_sweep(points: np.ndarray, point_times: np.ndarray | None, sensor: Sensor) -> Sweep:
    corrected, kept = correct_and_index(points, sensor)
    if point_times is not None:
        times = _checked_times(point_times, len(points))
        if timed := _timed_sweep(corrected, times if len(kept) == len(times) else times.take(kept)):
            return timed
    return Sweep(corrected, sensor.clockwise_sweep_s or 0.0)


def _checked_times(point_times: np.ndarray, count: int) -> np.ndarray:
    times = np.asarray(point_times)
    if times.shape not in ((count,), (count, 1)) or times.dtype.kind not in "fiumM":
        raise InputError(f"point_times must be {count} numbers, one a point, not {times.dtype} of shape {times.shape}")
    return (times.astype(np.int64) if times.dtype.kind in "mM" else times).reshape(-1)


def _timed_sweep(points: np.ndarray, times: np.ndarray) -> Sweep | None:
    """None if the times tell nothing."""
    if not len(times):
        return None
    start, end = float(times.min()), float(times.max())
    if not math.isfinite(end - start):
        known = np.isfinite(times)
        return _timed_sweep(points[known], times[known]) if known.mean() > 0.5 else None
    if start == end:
        return None
    phases = np.subtract(times, (start + end) / 2, dtype=np.float64).astype(np.float32)
    phases /= end - start
    return Sweep(points, _span_in_seconds(end - start), phases)


def _span_in_seconds(span: float) -> float:
    """Only one of s, ms, µs and ns can make a sweep of it. Any other unit, such as 0 to 1, means a usual sweep."""
    shortest, longest = _PLAUSIBLE_SWEEP_S
    return next((span * unit for unit in (1, 1e-3, 1e-6, 1e-9) if shortest < span * unit < longest), DEFAULT_PERIOD_S)
