"""A level's floor heights as a grid, which tells where a player will lose the ground, and with it all control."""

import numpy as np
from scipy.ndimage import maximum_filter

from deadreckon.jit import kernel

_MAX_CELLS = 4_000_000
_CELLS_A_RADIUS = 4
_DEEPEST = 1e6


class Floors:
    """From (K, 6) `edges`: x1, y1, x2, y2 and the floor's height on the right and on the left, −∞ outside the level.

    A player is a box of half-width `body_radius`, and stands on the highest floor under it.
    """

    def __init__(self, edges: np.ndarray, body_radius: float) -> None:
        corners = edges[:, :4].reshape(-1, 2)
        self._origin, extent = corners.min(axis=0), np.ptp(corners, axis=0)
        self._cell = max(body_radius / _CELLS_A_RADIUS, float(np.sqrt(extent.prod() / _MAX_CELLS)))
        heights = np.full((extent[::-1] // self._cell).astype(int) + 2, np.nan, dtype=np.float32)
        _paint(heights, (edges[:, :4] - np.tile(self._origin, 2)) / self._cell, np.ascontiguousarray(edges[:, 4:]))
        self._heights = maximum_filter(heights, 2 * round(body_radius / self._cell) + 1)

    def ahead(self, time: np.ndarray, position: np.ndarray, after_s: np.ndarray) -> np.ndarray:
        """(B, T) how far the floor lies above the feet, at the places that a window's last velocity leads to.

        It is NaN outside the level, and for a player too far up to have a known height.
        """
        return _ahead(self._heights, self._origin, self._cell, time, position, after_s)


@kernel
def _ahead(
    heights: np.ndarray, origin: np.ndarray, cell: float, time: np.ndarray, position: np.ndarray, after_s: np.ndarray
) -> np.ndarray:
    rises = np.full((len(time), len(after_s)), np.nan, dtype=np.float32)
    for player in range(len(time)):
        x, y, z = position[player, -1, 0], position[player, -1, 1], position[player, -1, 2]
        for probe in range(len(after_s)):
            steps = after_s[probe] / max(-time[player, -2], 1e-9)
            column = (x + (x - position[player, -2, 0]) * steps - origin[0]) / cell
            row = (y + (y - position[player, -2, 1]) * steps - origin[1]) / cell
            if 0 <= row < heights.shape[0] and 0 <= column < heights.shape[1]:
                rise = heights[int(row), int(column)] - z
                rises[player, probe] = rise if rise > -_DEEPEST else np.nan
    return rises


@kernel
def _paint(heights: np.ndarray, ends: np.ndarray, sides: np.ndarray) -> None:
    """Each cell takes the floor to the east of the last edge that its row's middle crossed, coming from the west."""
    crossed_at = np.full(heights.shape, -1.0, dtype=np.float32)
    for edge in range(len(ends)):
        x1, y1, x2, y2 = ends[edge, 0], ends[edge, 1], ends[edge, 2], ends[edge, 3]
        for row in range(int(np.ceil(min(y1, y2) - 0.5)), int(np.ceil(max(y1, y2) - 0.5))):
            x = x1 + (x2 - x1) * (row + 0.5 - y1) / (y2 - y1)
            column = min(max(int(np.ceil(x - 0.5)), 0), heights.shape[1] - 1)
            if x > crossed_at[row, column]:
                crossed_at[row, column], heights[row, column] = x, sides[edge, 0 if y2 > y1 else 1]
    for row in range(len(heights)):
        height = -np.inf
        for column in range(heights.shape[1]):
            if not np.isnan(heights[row, column]):
                height = heights[row, column]
            heights[row, column] = height
