"""Smooth random functions of one and two variables."""

import numpy as np
from scipy.interpolate import CubicSpline


def wander(rng: np.random.Generator, at: np.ndarray, scale: float) -> np.ndarray:
    """A smooth signal of about unit variance at the rising positions `at`, which changes over `scale`."""
    knots = at[0] + scale * (np.arange((at[-1] - at[0]) // scale + 4) - 1 - rng.random())
    return CubicSpline(knots, rng.standard_normal(len(knots)))(at)


def smoothstep(x: np.ndarray) -> np.ndarray:
    x = np.clip(x, 0, 1)
    return x * x * (3 - 2 * x)


class Waves:
    """A height field: plane waves of equal steepness, whose sum has a root-mean-square gradient of `slope`."""

    def __init__(self, rng: np.random.Generator, shortest_m: float, longest_m: float, slope: float) -> None:
        count = 8
        wavenumber = 2 * np.pi / np.geomspace(shortest_m, longest_m, count)
        direction, self._phase = rng.uniform(0, 2 * np.pi, (2, count))
        self._wavevector = wavenumber * np.array([np.cos(direction), np.sin(direction)])
        self._amplitude = slope * np.sqrt(2 / count) / wavenumber

    def __call__(self, xy: np.ndarray) -> np.ndarray:
        return np.sin(xy @ self._wavevector + self._phase) @ self._amplitude
