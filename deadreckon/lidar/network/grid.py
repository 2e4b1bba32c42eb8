"""Exact neighbour search on the CPU, in windows of a grid seen from above."""

import numpy as np

from deadreckon.jit import kernel

_MOST_CELLS_A_SIDE = 256


@kernel
def _cell(coordinate: float, low: float, cell_m: float, cells: int) -> int:
    place = (coordinate - low) / cell_m
    return int(min(place, cells - 1)) if place > 0 else 0


@kernel
def _grid(points: np.ndarray, cell_m: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float, int]:
    """Sort by cell, so that each row of a window is one run of memory.

    Gives the (3, N) sorted points, their rows in `points`, where each cell starts, and the grid's corner and size.
    """
    low, high = 0.0, 0.0
    for n in range(len(points)):
        low, high = min(low, points[n, 0], points[n, 1]), max(high, points[n, 0], points[n, 1])
    cell_m = max(cell_m, (high - low) / _MOST_CELLS_A_SIDE)
    side = _cell(high, low, cell_m, _MOST_CELLS_A_SIDE) + 1
    starts = np.zeros(side * side + 2, np.uint32)
    cells = np.empty(len(points), np.uint32)
    for n in range(len(points)):
        cells[n] = _cell(points[n, 1], low, cell_m, side) * side + _cell(points[n, 0], low, cell_m, side)
        starts[cells[n] + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    xyz, rows = np.empty((3, len(points)), np.float32), np.empty(len(points), np.uint32)
    for n in range(len(points)):
        place = starts[cells[n] + 1]
        starts[cells[n] + 1] += 1
        xyz[0, place], xyz[1, place], xyz[2, place], rows[place] = points[n, 0], points[n, 1], points[n, 2], n
    return xyz, rows, starts, low, cell_m, side


@kernel
def fill_within(centres: np.ndarray, points: np.ndarray, radius_m: float, found: np.ndarray) -> None:
    """Fill (M, K) `found`, which holds -1, with the first K of `points` that lie within the radius of each centre."""
    xyz, rows, starts, low, cell_m, side = _grid(centres, radius_m)
    filled = np.zeros(len(centres), np.uint32)
    close = np.empty(len(centres) + 1, np.uint32)
    limit = np.float32(radius_m * radius_m)
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        left, right = _cell(x - radius_m, low, cell_m, side), _cell(x + radius_m, low, cell_m, side)
        hits = np.uint64(0)
        for line in range(_cell(y - radius_m, low, cell_m, side), _cell(y + radius_m, low, cell_m, side) + 1):
            for place in range(starts[line * side + left], starts[line * side + right + 1]):
                dx, dy, dz = xyz[0, place] - x, xyz[1, place] - y, xyz[2, place] - z
                close[hits] = rows[place]  # Written, then kept or not: a branch here would be mispredicted.
                hits += np.uint64(dx * dx + dy * dy + dz * dz < limit)
        for hit in range(hits):
            centre = close[hit]
            if filled[centre] < found.shape[1]:
                found[centre, filled[centre]] = n
                filled[centre] += 1


@kernel
def fill_nearest(queries: np.ndarray, points: np.ndarray, found: np.ndarray) -> None:
    """Fill (M, K) `found` with each query's nearest `points`, nearest first; too few points are repeated."""
    wanted = min(found.shape[1], len(points))
    usual_reach = 45.0 * (wanted / len(points)) ** 0.5  # Suits a street; any value gives the same result.
    xyz, rows, starts, low, cell_m, side = _grid(points, usual_reach)
    # A distance's bits and a row in one integer sort by min and max alone, with no branch.
    keys = np.empty(len(points) + 1, np.int64)
    halves = keys.view(np.uint32)
    distances = keys.view(np.float32)
    for query in range(len(queries)):
        x, y, z = queries[query, 0], queries[query, 1], queries[query, 2]
        reach = usual_reach
        while True:
            left, right = _cell(x - reach, low, cell_m, side), _cell(x + reach, low, cell_m, side)
            limit = np.float32(reach * reach)
            hits = np.uint64(0)
            for line in range(_cell(y - reach, low, cell_m, side), _cell(y + reach, low, cell_m, side) + 1):
                for place in range(starts[line * side + left], starts[line * side + right + 1]):
                    dx, dy, dz = xyz[0, place] - x, xyz[1, place] - y, xyz[2, place] - z
                    distance = dx * dx + dy * dy + dz * dz
                    halves[hits + hits], distances[hits + hits + np.uint64(1)] = rows[place], distance
                    hits += np.uint64(distance <= limit)
            if hits >= wanted or not limit < np.inf:
                break
            reach *= 1.6
        if hits < wanted:  # Only a query that is not a number finds nothing.
            found[query] = 0
            continue
        last = -1
        for rank in range(found.shape[1]):
            if rank < wanted:
                least = np.iinfo(np.int64).max
                for hit in range(hits):
                    least = min(least, keys[hit] if keys[hit] > last else np.iinfo(np.int64).max)
                last = least
            found[query, rank] = last & 0xFFFFFFFF
