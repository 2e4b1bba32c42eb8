"""Ground is what lies close above the lowest surface that climbs no faster than a road."""

import numpy as np

from deadreckon.jit import kernel

_CELLS = 200
_RISE_PER_CELL_M = 0.15
_THICKNESS_M = 0.25


def geometric_ground(points: np.ndarray) -> np.ndarray:
    return _ground(np.ascontiguousarray(points[:, :3], dtype=np.float32))


@kernel
def _ground(points: np.ndarray) -> np.ndarray:
    lowest = np.full((_CELLS, _CELLS), np.inf)
    second = lowest.copy()
    edge = _CELLS / 2 - 2
    for x, y, z in points:
        if abs(x) < edge and abs(y) < edge:
            i, j = int(x + _CELLS / 2), int(y + _CELLS / 2)
            second[i, j] = min(second[i, j], max(z, lowest[i, j]))
            lowest[i, j] = min(lowest[i, j], z)
    for step in (1, -1):
        for i in range(1, _CELLS - 1):
            for j in range(1, _CELLS - 1):
                a, b = i * step, j * step
                second[a, b] = min(second[a, b], min(second[a - step, b], second[a, b - step]) + _RISE_PER_CELL_M)
    ground = np.zeros(len(points), np.bool_)
    for n, (x, y, z) in enumerate(points):
        if abs(x) < edge and abs(y) < edge:
            ground[n] = z < second[int(x + _CELLS / 2), int(y + _CELLS / 2)] + _THICKNESS_M
    return ground
