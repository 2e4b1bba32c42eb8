"""The geometric segmenter: level the scan, grow the ground's surface outward, and keep the points that lie on it."""

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.ground.grid import CELL_RANGE_M, place, summarise
from deadreckon.lidar.ground.plane import level_from_sensor
from deadreckon.lidar.ground.surface import ground_surface, has_floor

_DEPTH_M = 0.5  # What lies further under the surface is a reflection.
_UPRIGHT_M = 0.23  # A column that goes on this far above a point is a wall, a wheel or a leg, and no kerb.
_BARE_FOOT_M, _COVERED_FOOT_M = np.float32(0.1), np.float32(0.04)  # Up to here, it is ground all the same.
_BARE_THICKNESS_M = (0.24 + 0.006 * CELL_RANGE_M).astype(np.float32)
_COVERED_THICKNESS_M = (0.19 + 0.001 * CELL_RANGE_M).astype(np.float32)


def geometric_ground(points: np.ndarray) -> np.ndarray:
    """Contiguous (N, 3+) float32 → (N,) bool."""
    levelling = level_from_sensor(points)
    if levelling is None:
        return np.zeros(len(points), bool)
    cells, columns, heights = place(points, levelling)
    lowest, span, counts, above = summarise(cells, columns, heights)
    surface, bare = ground_surface(lowest, span, counts, float(levelling[2, 3]))
    if not has_floor(span, counts, bare):
        return np.zeros(len(points), bool)
    thickness = np.where(bare, _BARE_THICKNESS_M, _COVERED_THICKNESS_M)
    return _on_surface(cells, heights, above, surface, thickness, np.where(bare, _BARE_FOOT_M, _COVERED_FOOT_M))


@kernel
def _on_surface(
    cells: np.ndarray,
    heights: np.ndarray,
    above: np.ndarray,
    surface: np.ndarray,
    thickness: np.ndarray,
    foot: np.ndarray,
) -> np.ndarray:
    is_ground = np.empty(len(cells), np.bool_)
    for i in range(len(cells)):
        cell = cells[i]
        rise = heights[i] - surface[cell]
        is_ground[i] = (rise > -_DEPTH_M) & (rise < thickness[cell]) & ((above[i] < _UPRIGHT_M) | (rise < foot[cell]))
    return is_ground
