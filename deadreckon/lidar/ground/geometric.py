"""The geometric segmenter: level the scan, grow the ground's surface outward, and keep the points that lie on it."""

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.ground.grid import CELL_RANGE_M, place, summarise
from deadreckon.lidar.ground.plane import level_from_sensor
from deadreckon.lidar.ground.surface import ground_surface, has_floor

_DEPTH_M = 0.5  # What lies further under the surface is a reflection.
# An open point has nothing standing on it. Several at the bottom of a cell show where its ground really is.
_OPEN_M, _OPEN_BAND_M, _FEWEST_OPEN = 0.1, 0.12, 4
_HIGHEST_OPEN_M = 0.36  # Above the surface that was grown.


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
    open_counts, open_sums_mm = _open_points(cells, heights, above, lowest)
    return _within(cells, heights, above, _limits(surface, bare, lowest, open_counts, open_sums_mm))


@kernel
def _open_points(
    cells: np.ndarray, heights: np.ndarray, above: np.ndarray, lowest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many low, open points each cell has, and the sum of their heights above its lowest."""
    counts, sums_mm = np.zeros(len(lowest), np.int32), np.zeros(len(lowest), np.uint32)  # The same in any order.
    for i in range(len(cells)):
        cell = cells[i]
        rise = heights[i] - lowest[cell]
        if above[i] < _OPEN_M and 0 <= rise < _OPEN_BAND_M:
            counts[cell] += 1
            sums_mm[cell] += np.uint32(rise * np.float32(1000) + np.float32(0.5))
    return counts, sums_mm


@kernel
def _limits(
    surface: np.ndarray, bare: np.ndarray, lowest: np.ndarray, open_counts: np.ndarray, open_sums_mm: np.ndarray
) -> np.ndarray:
    """Each occupied cell's bottom, foot, top and clearance.

    Between the bottom and the foot, every point is ground. From there to the top, so is one whose column ends within
    the clearance: grass or a kerb, and not a wall, a wheel or a leg.
    """
    limits = np.empty((len(surface), 4), np.float32)
    for cell in range(len(surface)):
        if lowest[cell] == np.inf:
            continue
        base, thickness_m = surface[cell], 0.35 + 0.003 * CELL_RANGE_M[cell] if bare[cell] else 0.145
        floor = lowest[cell] + open_sums_mm[cell] / (1000 * open_counts[cell])
        if open_counts[cell] >= _FEWEST_OPEN and floor < base + _HIGHEST_OPEN_M:
            foot = floor + (0.11 if bare[cell] else 0.03)
            top, clearance_m = max(base + thickness_m, floor + 0.14), 0.12
        else:
            foot, top, clearance_m = base + 0.05, base + 0.7 * thickness_m, 0.05
        limits[cell, 0], limits[cell, 1], limits[cell, 2], limits[cell, 3] = base - _DEPTH_M, foot, top, clearance_m
    return limits


@kernel
def _within(cells: np.ndarray, heights: np.ndarray, above: np.ndarray, limits: np.ndarray) -> np.ndarray:
    is_ground = np.empty(len(cells), np.bool_)
    for i in range(len(cells)):
        cell, height = cells[i], heights[i]
        bottom, foot, top, clearance_m = limits[cell, 0], limits[cell, 1], limits[cell, 2], limits[cell, 3]
        is_ground[i] = (height > bottom) & ((height < foot) | ((height < top) & (above[i] < clearance_m)))
    return is_ground
