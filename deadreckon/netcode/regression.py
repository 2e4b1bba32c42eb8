"""Least-squares polynomials through the last H positions, extended: FOR, SOR and the paper's circle."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from deadreckon.jit import kernel
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.movement import RUNNING_SPEED, to_complex
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.window import MAX_HISTORY, Window

_CIRCLE_PATIENCE_S = 10.0
"""A curve that is still inside the circle after this long is taken never to reach it."""


@dataclass
class FirstOrder(Predictor):
    history: int = 2
    degree: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_number("history (H)", self.history, 2, MAX_HISTORY, whole=True)

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        return _evaluate(fit_polynomial(window, self.degree), horizon)


@dataclass
class SecondOrder(FirstOrder):
    history: int = 3
    degree: ClassVar[int] = 2


@dataclass
class SecondOrderCircle(SecondOrder):
    """Where the quadratic first leaves the circle that a player at full `speed` reaches by the horizon."""

    speed: float = RUNNING_SPEED

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("speed", self.speed)

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        curve = fit_polynomial(window, self.degree)
        exits = _leaving_times(curve, np.ascontiguousarray(window.newest), self.speed * horizon)
        met = _evaluate(curve, np.where(exits < _CIRCLE_PATIENCE_S, exits, horizon))
        # The height is held: a slow player meets the circle seconds later, when its quadratic has long flown off.
        return window.moved_by(to_complex(met - window.newest))


def fit_polynomial(window: Window, degree: int) -> np.ndarray:
    """(B, 3, D) coefficients of 1, t and t², with t from the newest update. Too few updates lower the degree."""
    return _fit(np.ascontiguousarray(window.time), np.ascontiguousarray(window.position), window.count, degree)


@kernel
def _fit(time: np.ndarray, position: np.ndarray, count: np.ndarray, degree: int) -> np.ndarray:
    # 1, u and u² − skew·u − spread are orthogonal over the centred times u, so no system has to be solved.
    batch, width, axes = position.shape
    curve = np.empty((batch, 3, axes))
    for row in range(batch):
        n = count[row]
        centre = squares = cubes = fourths = 0.0
        for column in range(width - n, width):
            centre += time[row, column] / n
        for column in range(width - n, width):
            u = time[row, column] - centre
            squares, cubes, fourths = squares + u * u, cubes + u * u * u, fourths + u * u * u * u
        per_slope = 1 / squares if n > 1 else 0.0
        skew, spread = cubes * per_slope, squares / n
        bend_norm = fourths - skew * cubes - spread * squares
        per_bend = 1 / bend_norm if degree > 1 and n > 2 and bend_norm > 1e-12 * fourths else 0.0
        for axis in range(axes):
            origin = position[row, width - 1, axis]
            mean = slope = bend = 0.0
            for column in range(width - n, width):
                u, value = time[row, column] - centre, position[row, column, axis] - origin
                mean, slope, bend = mean + value, slope + u * value, bend + (u * u - skew * u - spread) * value
            slope, bend = slope * per_slope, bend * per_bend
            curve[row, 0, axis] = origin + mean / n - slope * centre + bend * (centre * centre + skew * centre - spread)
            curve[row, 1, axis] = slope - bend * (2 * centre + skew)
            curve[row, 2, axis] = bend
    return curve


@kernel
def _evaluate(curve: np.ndarray, time: np.ndarray) -> np.ndarray:
    position = np.empty((len(curve), curve.shape[2]))
    for row in range(len(curve)):
        for axis in range(curve.shape[2]):
            position[row, axis] = curve[row, 0, axis] + time[row] * (
                curve[row, 1, axis] + time[row] * curve[row, 2, axis]
            )
    return position


@kernel
def _leaving_times(curve: np.ndarray, centre: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """(B,) when each curve first meets its circle, seen from above; at least the patience if it never does."""
    times = np.zeros(len(curve))
    for row in range(len(curve)):
        start = complex(curve[row, 0, 0] - centre[row, 0], curve[row, 0, 1] - centre[row, 1])
        slope, bend = complex(curve[row, 1, 0], curve[row, 1, 1]), complex(curve[row, 2, 0], curve[row, 2, 1])
        t = 0.0 if abs(start) < radius[row] else _CIRCLE_PATIENCE_S
        while t < _CIRCLE_PATIENCE_S:
            room = radius[row] - abs(start + t * (slope + t * bend))
            if not room > 1e-7 * radius[row]:
                break
            # The longest step in which the curve cannot cover the room left, so no crossing is skipped.
            speed = abs(slope + 2 * t * bend)
            t += 2 * room / (speed + np.sqrt(speed * speed + 4 * abs(bend) * room))
        times[row] = t
    return times
