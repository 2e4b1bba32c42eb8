"""The geometric segmenter: level the scan, grow the ground's surface outward, and keep the points that lie on it."""

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.ground.grid import CELL_RANGE_M, OUTSIDE, place, summarise
from deadreckon.lidar.ground.plane import level_from_sensor
from deadreckon.lidar.ground.surface import ground_surface

_DEPTH_M = 0.5  # What lies further under the surface is a reflection.
_UPRIGHT_M = 0.28  # A column that goes on this far above a point is a wall, a wheel or a leg, and no kerb.
_FOOT_M = 0.04
_BARE_THICKNESS_M = (0.24 + 0.006 * CELL_RANGE_M).astype(np.float32)
_COVERED_THICKNESS_M = (0.12 + 0.0015 * CELL_RANGE_M).astype(np.float32)


def geometric_ground(points: np.ndarray) -> np.ndarray:
    """Contiguous (N, 3+) float32 → (N,) bool."""
    levelling = level_from_sensor(points)
    if levelling is None:
        return np.zeros(len(points), bool)
    cells, columns, heights = place(points, levelling)
    lowest, span, counts, above = summarise(cells, columns, heights)
    surface, bare = ground_surface(lowest, span, counts, float(levelling[2, 3]))
    surface[OUTSIDE] = np.inf
    return _on_surface(cells, heights, above, surface, np.where(bare, _BARE_THICKNESS_M, _COVERED_THICKNESS_M))


@kernel
def _on_surface(
    cells: np.ndarray, heights: np.ndarray, above: np.ndarray, surface: np.ndarray, thickness: np.ndarray
) -> np.ndarray:
    is_ground = np.empty(len(cells), np.bool_)
    for i in range(len(cells)):
        rise = heights[i] - surface[cells[i]]
        is_ground[i] = (rise > -_DEPTH_M) & (rise < thickness[cells[i]]) & ((above[i] < _UPRIGHT_M) | (rise < _FOOT_M))
    return is_ground
