"""Thinning a sweep to about the same number of points, whatever the sensor and the scene."""

import math

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.key_table import find_slot, free_slots
from deadreckon.lidar.registration.sweep import Sweep

MAX_RANGE_M = 100.0
FEWEST_POINTS = 100
"""A sweep that thins to fewer is of no use."""
_MIN_RANGE_M = 0.3
_TARGET_POINTS = 5000
_MIN_POINTS_A_CELL = 6
_FINEST_CELL_M = 0.08
_COARSEST_CELL_M = 2.0
_CAPACITY = 1 << 15


def thin(sweep: Sweep, cell_m: float = 0.6) -> tuple[Sweep, float]:
    """The centroids of the cells of a grid, and the size of cell, sought from `cell_m` on, that suits this sweep.

    Centroids do not depend on the points' order, and average out range noise. An even grid also makes a truck alongside
    count by its surface, not by the share of the view that it fills.
    """
    target = min(_TARGET_POINTS, max(len(sweep.points) / _MIN_POINTS_A_CELL, _TARGET_POINTS / 4))
    for _ in range(8):
        thinned = centroids(sweep, cell_m)
        surplus = len(thinned.points) / target
        used_m, cell_m = cell_m, min(max(cell_m * surplus**0.6, _FINEST_CELL_M), _COARSEST_CELL_M)
        if abs(math.log(cell_m / used_m)) < 0.25:
            break
    return thinned, cell_m


def centroids(sweep: Sweep, cell_m: float) -> Sweep:
    phases = np.empty(0, np.float32) if sweep.given_phases is None else sweep.given_phases
    sums = _sum_cells(sweep.points.reshape(-1), phases, np.float32(1 / cell_m))
    counts = sums[:, 4]
    mean_phases = None if sweep.given_phases is None else sums[:, 3] / counts
    return Sweep(sums[:, :3] / counts[:, None], sweep.duration_s, mean_phases)


@kernel
def _sum_cells(xyz: np.ndarray, phases: np.ndarray, cells_a_metre: np.float32) -> np.ndarray:
    """(K, 5): each cell's sums of x, y, z, phase and 1. It stops at `_CAPACITY` cells."""
    keys = np.empty(len(xyz) // 3, np.uint32)
    for i in range(len(keys)):
        x, y, z = xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]
        # Cells whose keys collide lie farther apart than any scan that is thinned this finely reaches.
        key = np.int32(np.floor(x * cells_a_metre)) & 2047
        key |= (np.int32(np.floor(y * cells_a_metre)) & 2047) << 11
        key |= (np.int32(np.floor(z * cells_a_metre)) & 511) << 22
        in_range = np.float32(_MIN_RANGE_M**2) < x * x + y * y + z * z < np.float32(MAX_RANGE_M**2)
        keys[i] = key if in_range else 1 << 31

    slots = free_slots(_CAPACITY)
    cell_keys = np.empty(_CAPACITY + 1, np.uint32)
    sums = np.empty((_CAPACITY + 1, 5), np.float32)
    count = 0
    for i in range(len(keys)):
        key = keys[i]
        if key >> 31:
            continue
        slot = find_slot(slots, cell_keys, int(key))
        if not slots[slot]:
            if count == _CAPACITY:
                break
            count += 1
            slots[slot], cell_keys[count] = count, key
            for k in range(5):
                sums[count, k] = 0
        cell = slots[slot]
        sums[cell, 0] += xyz[3 * i]
        sums[cell, 1] += xyz[3 * i + 1]
        sums[cell, 2] += xyz[3 * i + 2]
        sums[cell, 3] += phases[i] if len(phases) else np.float32(0)
        sums[cell, 4] += np.float32(1)
    return sums[1 : count + 1]
