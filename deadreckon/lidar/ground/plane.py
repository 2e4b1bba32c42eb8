"""The plane that the vehicle stands on, which gives the sensor's height and tilt."""

import numpy as np

from deadreckon.jit import kernel

_REACH_M = 20  # In cells of one metre.
_FLAT_M = 0.6  # Level ground spans this much of a cell's height at the steepest tilt.
_ON_PLANE_M = 0.15
_STEEPEST = np.tan(np.radians(30))
_TRIALS = np.random.default_rng(0).random((100, 3))
_FEWEST_CELLS = 5
# A sensor's level beams draw a plane through the origin. So does the ground in a vehicle's frame, but far wider.
_LOWEST_MOUNT_M, _FEWEST_CELLS_AT_ORIGIN = 0.25, 100


def level_from_sensor(points: np.ndarray) -> np.ndarray | None:
    """The (3, 4) transform that lays the ground near the sensor on z = 0; None if no plane could be that ground."""
    patches, counts, flat = _patches(points)
    if np.count_nonzero(flat) < _FEWEST_CELLS:
        return None
    a, b, c = _likeliest_plane(patches, np.sqrt(counts), flat, _TRIALS)
    if c == np.inf:
        return None
    axes = np.array([[1, 0, a, 0], [-a * b, 1 + a * a, b, 0], [-a, -b, 1, -c]])
    return (axes / np.linalg.norm(axes[:, :3], axis=1, keepdims=True)).astype(np.float32)


def levelled(points: np.ndarray, level_from_sensor: np.ndarray) -> np.ndarray:
    """(N, 3) → (N, 3), stored axis by axis."""
    # Not a matrix product: BLAS's threads would go on spinning, and halve the speed of torch's.
    columns = np.ascontiguousarray(points.T)
    return (np.einsum("ij,jn->in", level_from_sensor[:, :3], columns) + level_from_sensor[:, 3:]).T


@kernel
def _patches(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (3, K) centres of the nearby cells that hold points, how many each holds, and whether it is flat."""
    side = 2 * _REACH_M
    lowest, highest = np.full(side * side, np.inf, np.float32), np.full(side * side, -np.inf, np.float32)
    counts = np.zeros(side * side, np.int32)
    sums_mm = np.zeros(side * side, np.int64)  # Whole numbers add up the same in any order.
    reach, edge = np.float32(_REACH_M), np.float32(_REACH_M - 0.01)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        if abs(x) < edge and abs(y) < edge and abs(z) < edge and (x != 0 or y != 0):
            cell = np.uint32(np.int32(x + reach) * side + np.int32(y + reach))
            counts[cell] += 1
            sums_mm[cell] += np.int32(z * np.float32(1000))
            low, high = lowest[cell], highest[cell]
            lowest[cell], highest[cell] = z if z < low else low, z if z > high else high
    held = np.flatnonzero(counts)
    patches, flat = np.empty((3, len(held))), np.empty(len(held), np.bool_)
    for index, at in enumerate(held):
        patches[0, index], patches[1, index] = at // side + 0.5 - reach, at % side + 0.5 - reach
        patches[2, index], flat[index] = sums_mm[at] / counts[at] / 1000, highest[at] - lowest[at] < _FLAT_M
    return patches, counts[held], flat


@kernel
def _likeliest_plane(
    patches: np.ndarray, weights: np.ndarray, flat: np.ndarray, trials: np.ndarray
) -> tuple[float, float, float]:
    """(a, b, c) of z = ax + by + c, by RANSAC; c is infinite if there is none.

    Flat patches on a plane speak for it. Patches under it speak against it: it is a table or a roof.
    """
    x, y, z = patches[0], patches[1], patches[2]
    running = np.cumsum(weights * flat)
    best, best_score = (0.0, 0.0, np.inf), 0.0
    for trial in trials:
        p = np.searchsorted(running, trial[0] * running[-1])
        q = np.searchsorted(running, trial[1] * running[-1])
        r = np.searchsorted(running, trial[2] * running[-1])
        ux, uy, uz, vx, vy, vz = x[q] - x[p], y[q] - y[p], z[q] - z[p], x[r] - x[p], y[r] - y[p], z[r] - z[p]
        area = ux * vy - uy * vx
        a, b = (uz * vy - uy * vz) / area, (ux * vz - uz * vx) / area
        c = z[p] - a * x[p] - b * y[p]
        if np.hypot(a, b) < _STEEPEST and c < _ON_PLANE_M:
            score, support = 0.0, 0
            for index in range(len(z)):
                off = (z[index] - a * x[index] - b * y[index] - c) / _ON_PLANE_M
                score += weights[index] * (flat[index] * max(1 - off * off, 0.0) - 0.3 * (off < -1.5))
                support += flat[index] & (abs(off) < 1)
            if score > best_score and support >= (_FEWEST_CELLS if c < -_LOWEST_MOUNT_M else _FEWEST_CELLS_AT_ORIGIN):
                best, best_score = (a, b, c), score
    return best
