"""Points sorted into a polar grid of cells, and into narrow upright columns."""

import numpy as np

from deadreckon.jit import kernel

SECTORS, RINGS = 128, 160
OUTSIDE = SECTORS * RINGS
"""The cell of points that are not finite, at the origin, or over 256 m away."""

# Cells are cut for speed, with no trigonometry: a ring is 10 √range, and sectors divide the perimeter of a diamond.
_RING_RANGE_M = ((np.arange(RINGS + 1) + 0.5) / 10) ** 2
_perimeter = (np.arange(SECTORS) + 0.5) * 4 / SECTORS
_x = np.abs(_perimeter - 2) - 1
_bearing = np.arctan2(np.sign(2 - _perimeter) * (1 - np.abs(_x)), _x)
CELL_RANGE_M = _RING_RANGE_M.repeat(SECTORS)[: OUTSIDE + 1]
CELL_X, CELL_Y = (np.outer(_RING_RANGE_M, project(_bearing)).ravel() for project in (np.cos, np.sin))

_COLUMNS_A_METRE = 10
_COLUMNS_A_SIDE = 1024  # They repeat every 102 m, where points are too sparse to collide often.
_FARTHEST_M = 256
_STRAY_BELOW_M = 0.3
# What lies higher than this above a cell's lowest point overhangs it. Beams spread, so it grows with range.
_HEADROOM_M = (0.55 + 0.025 * CELL_RANGE_M).astype(np.float32)
_BLOCK = 1024


@kernel
def place(points: np.ndarray, level_from_sensor: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's cell, column, and height above the level plane."""
    cells, columns = np.empty(len(points), np.uint16), np.empty(len(points), np.uint32)
    heights = np.empty(len(points), np.float32)
    xx, xy, xz, _ = level_from_sensor[0]
    yx, yy, yz, _ = level_from_sensor[1]
    zx, zy, zz, lift = level_from_sensor[2]
    far, scale, wrap = np.float32(_FARTHEST_M), np.float32(_COLUMNS_A_METRE), _COLUMNS_A_SIDE - 1
    xs, ys, zs = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for start in range(0, len(points), _BLOCK):
        end = start + _BLOCK
        block, cell, column, height = points[start:end], cells[start:end], columns[start:end], heights[start:end]
        for i in range(len(block)):  # With each axis in an array of its own, the next loop compiles to SIMD.
            xs[i], ys[i], zs[i] = block[i, 0], block[i, 1], block[i, 2]
        for i in range(len(block)):
            x, y = xx * xs[i] + xy * ys[i] + xz * zs[i], yx * xs[i] + yy * ys[i] + yz * zs[i]
            z = zx * xs[i] + zy * ys[i] + zz * zs[i] + lift
            ring = np.float32(10) * np.sqrt(np.sqrt(x * x + y * y))
            inside = (ring > 0) & (ring < RINGS) & (abs(z) < far)
            lean = x / (abs(x) + abs(y))
            perimeter = np.float32(1) - lean if y > 0 else np.float32(3) + lean
            sector = np.int32(perimeter * np.float32(SECTORS / 4)) & (SECTORS - 1)
            row, place_in_row = np.int32((x + far) * scale) & wrap, np.int32((y + far) * scale) & wrap
            cell[i] = np.int32(ring) * SECTORS + sector if inside else OUTSIDE
            column[i] = row * _COLUMNS_A_SIDE + place_in_row if inside else 0
            height[i] = z if inside else -far
    return cells, columns, heights


@kernel
def summarise(
    cells: np.ndarray, columns: np.ndarray, heights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's lowest height, span of heights and count; and how far each point's column goes on above it.

    What overhangs a cell, such as a tree's crown, counts in neither spans nor columns.
    """
    lowest, counts = np.full(OUTSIDE + 1, np.inf, np.float32), np.zeros(OUTSIDE + 1, np.int32)
    second = lowest.copy()
    tops_cm = np.empty(_COLUMNS_A_SIDE**2, np.uint16)  # Few columns hold points, so only those are cleared.
    for i in range(len(cells)):
        cell, height = cells[i], heights[i]
        low, next_low = lowest[cell], second[cell]
        higher = height if height > low else low
        second[cell] = higher if higher < next_low else next_low
        lowest[cell] = height if height < low else low
        counts[cell] += 1
        tops_cm[columns[i]] = 0
    for cell in range(OUTSIDE):
        if counts[cell] > 2 and second[cell] - lowest[cell] > _STRAY_BELOW_M:  # A lone reflection.
            lowest[cell] = second[cell]

    span, far = np.zeros_like(lowest), np.float32(_FARTHEST_M)
    for i in range(len(cells)):
        cell = cells[i]
        rise, widest = heights[i] - lowest[cell], span[cell]
        stands = rise < _HEADROOM_M[cell]
        span[cell] = rise if stands & (rise > widest) else widest
        top_cm = np.uint16((heights[i] + far) * np.float32(100)) if stands else np.uint16(0)
        tops_cm[columns[i]] = max(tops_cm[columns[i]], top_cm)
    above = np.empty_like(heights)
    for i in range(len(cells)):
        above[i] = np.float32(tops_cm[columns[i]]) * np.float32(0.01) - far - heights[i]
    return lowest, span, counts, above
