"""Points matched to planes: what the solver and the test for open directions both work on."""

from typing import Any

import numpy as np

from deadreckon.jit import kernel

MATCH = np.dtype([(name, "f4") for name in ("x", "y", "z", "nx", "ny", "nz", "phase", "distance", "variance")])
"""A point and its plane's unit normal, both in the sensor's frame; the point's phase in the sweep; its signed distance
from the plane in metres; and the variance that this distance would have at the true pose."""

_OUTLIER_SIGMAS = 3.0


@kernel
def gradient(match: Any) -> tuple[float, float, float, float, float, float]:
    """How the distance changes with a small twist of the sensor."""
    x, y, z, a, b, c = match.x, match.y, match.z, match.nx, match.ny, match.nz
    return y * c - z * b, z * a - x * c, x * b - y * a, a, b, c


@kernel
def trust(distance: np.float32, variance: np.float32) -> np.float32:
    """The Geman-McClure weight: 1 on the plane, and near 0 for a point of something else."""
    reach = np.float32(_OUTLIER_SIGMAS**2) * variance
    root = reach / (reach + distance * distance)
    return root * root
