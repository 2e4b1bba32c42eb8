"""The ground's height in each cell, grown outward from the vehicle.

A cell is bare ground if it is flat or starts a broad surface, and its height follows from an anchor: the last bare cell
of its own sector or of either neighbour. Any other cell takes its height from those anchors. The sizes were tuned on
simulated scans alone.
"""

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.ground.grid import CELL_RANGE_M, CELL_X, CELL_Y, OUTSIDE, RINGS, SECTORS

_VEHICLE = -1  # The anchor of a sector that has no bare cell yet.
_FLAT_SPAN_M, _SPAN_A_METRE = 0.33, 0.006
_BROAD_RUN_M, _BROAD_SPAN_M = 2.4, 0.8  # Longer than a bonnet or a car's roof.
_STEEPEST, _STEEPEST_RUN = 0.62, 0.5
_LEDGE_M, _LEDGE_A_METRE = 0.2, 0.4
_BURIED_M = 0.35
_FLOOR_SPAN_M, _FLOOR_CELLS, _FLOOR_RUN_M = 0.15, 4, 2.0
_FLOOR_RINGS = 50  # Out to 25 m.


@kernel
def ground_surface(
    lowest: np.ndarray, span: np.ndarray, counts: np.ndarray, sensor_height_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's ground height, infinite if it is empty, and whether it is bare."""
    surface, bare = np.full(len(lowest), np.inf, np.float32), np.zeros(len(lowest), np.bool_)
    broad = _smooth_runs(lowest, counts) > _BROAD_RUN_M
    slope = np.zeros_like(lowest)
    inner = np.full(SECTORS, _VEHICLE)
    anchors = inner.copy()
    horizon = np.full(SECTORS, -np.inf)  # The gradient below which a ray would have gone through ground already found.
    for ring in range(RINGS):
        if counts[ring * SECTORS : (ring + 1) * SECTORS].sum() == 0:
            continue
        for step in range(2 * SECTORS):  # Round and back, so that ground spreads both ways along a ring.
            sector = min(step, 2 * SECTORS - 1 - step)
            cell = ring * SECTORS + sector
            if counts[cell] == 0 or anchors[sector] == cell:
                continue
            height, range_m = lowest[cell], CELL_RANGE_M[cell]
            follows, on_ledge = False, False
            nearest, nearest_m, weights, weighted = _VEHICLE, np.inf, 0.0, 0.0
            for anchor in (inner[sector], anchors[(sector - 1) % SECTORS], anchors[(sector + 1) % SECTORS]):
                if anchor == _VEHICLE:
                    base, gap_m = 0.0, range_m + 3
                    follows |= -0.25 - 0.1 * range_m < height < 0.15 + 0.03 * range_m
                else:
                    base = lowest[anchor]
                    gap_m = np.sqrt((CELL_X[anchor] - CELL_X[cell]) ** 2 + (CELL_Y[anchor] - CELL_Y[cell]) ** 2)
                    trend_m = max(slope[anchor], 0) * min(range_m - CELL_RANGE_M[anchor], 5)
                    follows |= -0.1 - _STEEPEST * gap_m < height - base < _allowed_rise(gap_m, trend_m, broad[cell])
                    on_ledge |= counts[anchor] > 2 and height - base > _LEDGE_M + _LEDGE_A_METRE * gap_m
                if gap_m < nearest_m:
                    nearest, nearest_m = anchor, gap_m
                weight = 1 / (gap_m**4 + 1e-3)
                weights, weighted = weights + weight, weighted + weight * base
            expected = weighted / weights

            flat = span[cell] < (_BROAD_SPAN_M if broad[cell] else _FLAT_SPAN_M) + _SPAN_A_METRE * range_m
            reflected = (height - sensor_height_m) / range_m < horizon[sector] and height < expected - _BURIED_M
            bare[cell] = flat and follows and not on_ledge and not reflected
            plausible = -0.45 - 0.2 * nearest_m < height - expected < 0.015 + 0.01 * min(nearest_m, 3)
            surface[cell] = height if bare[cell] or (plausible and not reflected) else expected
            anchors[sector] = nearest
            if bare[cell] and (counts[cell] > 1 or height > expected - 0.2):  # One low point may be a reflection.
                anchors[sector], before = cell, inner[sector]
                horizon[sector] = max(horizon[sector], (height - _BURIED_M - sensor_height_m) / range_m)
                if before != _VEHICLE:  # Averaged with one metre of the slope before, which steadies short steps.
                    slope[cell] = (height - lowest[before] + slope[before]) / (range_m - CELL_RANGE_M[before] + 1)
        for sector in range(SECTORS):
            inner[sector] = anchors[sector]
    return surface, bare


@kernel
def has_floor(span: np.ndarray, counts: np.ndarray, bare: np.ndarray) -> bool:
    """Whether what was found is ground at all. Rails, bonnets and the feet of walls are low too, but not wide.

    Some sectors must cross a stretch of smooth cells; or, in a scan too sparse for that, most cells must be smooth.
    """
    sectors_seen, sectors_with_floor, cells_seen, cells_smooth = 0, 0, 0, 0
    for sector in range(SECTORS):
        run, start_m, crosses, cells_before = 0, 0.0, False, cells_seen
        for cell in range(sector, _FLOOR_RINGS * SECTORS, SECTORS):
            if counts[cell] > 0:
                run = run + 1 if bare[cell] and span[cell] < _FLOOR_SPAN_M else 0
                start_m = CELL_RANGE_M[cell] if run == 1 else start_m
                crosses |= run >= _FLOOR_CELLS and CELL_RANGE_M[cell] - start_m > _FLOOR_RUN_M
                cells_seen, cells_smooth = cells_seen + 1, cells_smooth + (run > 0)
        sectors_seen, sectors_with_floor = sectors_seen + (cells_seen > cells_before), sectors_with_floor + crosses
    return sectors_with_floor > 0.06 * sectors_seen or cells_smooth > 0.6 * cells_seen


@kernel
def _allowed_rise(gap_m: float, trend_m: float, broad: bool) -> float:
    """Little across a long shadow, where the lowest thing seen is often not the ground; more for a broad surface."""
    rise_m = 0.05 + 0.09 * min(gap_m, 0.6) + 0.02 * gap_m + trend_m
    return rise_m + 0.03 + 0.06 * min(gap_m, 6) if broad else rise_m


@kernel
def _smooth_runs(lowest: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How many metres the lowest points go on outward from each cell, with no gap or step."""
    runs = np.zeros_like(lowest)
    outer = np.full(SECTORS, OUTSIDE)
    for cell in range(OUTSIDE - 1, -1, -1):
        if counts[cell] > 0:
            range_m, beyond = CELL_RANGE_M[cell], outer[cell % SECTORS]
            outer[cell % SECTORS] = cell
            gap_m = CELL_RANGE_M[beyond] - range_m
            if gap_m < 0.95 + 0.035 * range_m and abs(lowest[beyond] - lowest[cell]) < _STEEPEST_RUN * gap_m:
                runs[cell] = runs[beyond] + min(gap_m, 1.0)
    return runs
