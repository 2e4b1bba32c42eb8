"""The local map: a hash of voxels at several sizes, each read as a patch of plane."""

import math
from typing import Any

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.key_table import find_slot, first_slot, free_slots
from deadreckon.lidar.registration.matches import MATCH
from deadreckon.lidar.registration.thinning import MAX_RANGE_M

CAPACITY = 1 << 17
_LEVELS = 3
_FINEST_VOXEL_CELLS = 1.0
_LEVEL_HYSTERESIS = 0.7

_FLAT_ENOUGH_M = 0.02
_RANGE_NOISE_M = 0.02
_ANGLE_NOISE = 0.0005
# A plane through the sensor is more likely the sheet that one beam sweeps than a surface.
_LEAST_INCIDENCE = 0.015

_VOXEL = np.dtype(
    [("key", "i8"), ("visited", "u8"), ("x", "f8"), ("y", "f8"), ("z", "f8")]
    + [(name, "f4") for name in ("count", "fitted_count", "places", "variance", "nx", "ny", "nz")]
    + [(name, "f4") for name in ("xx", "xy", "xz", "yy", "yz", "zz")],
    align=True,
)

# Counted in places, not points: any three make a perfect plane, however often a sensor at rest sees them.
_FEWEST_PLACES = 5
_MOST_POINTS = 2000
_REFIT_GROWTH = 1.2
# As shares of the voxel's size. Narrower points are one beam's line, about which a plane could lie at any angle.
_LEAST_WIDTH = 0.1
_PRIOR_THICKNESS = 0.03


class VoxelMap:
    """A voxel of level `k` is `2**k` metres wide. Memory is fixed: far voxels make room for new ones."""

    def __init__(self, most_points: int | None = None) -> None:
        """One that will never be given more than `most_points` in all is quicker to make."""
        capacity = CAPACITY if most_points is None else _LEVELS * most_points + 1
        self._slots = free_slots(2 * capacity)
        self._voxels = np.zeros(capacity, _VOXEL)
        self._count = 1  # A slot that holds 0 is free, so voxel 0 stays empty.
        self._finest = 0
        self._pruned_at = np.zeros(3)

    def __len__(self) -> int:
        return self._count - 1

    def insert(self, points: np.ndarray, position: np.ndarray, cell_m: float) -> None:
        """Add (N, 3) float64 points in the world's frame, seen from `position` and thinned to `cell_m`."""
        level = math.log2(cell_m * _FINEST_VOXEL_CELLS)
        if not len(self):
            self._finest = round(level)
        elif abs(level - self._finest) > _LEVEL_HYSTERESIS:
            self._finest += 1 if level > self._finest else -1
        room, capacity = len(points) * _LEVELS, len(self._voxels)
        if self._count + room > capacity or math.dist(position, self._pruned_at) > MAX_RANGE_M / 2:
            self._prune(position, min(capacity - room, capacity * 3 // 4))
        self._count = _insert(self._slots, self._voxels, self._count, points, self._finest)

    def match(
        self, points: np.ndarray, phases: np.ndarray, world_from_sensor: np.ndarray, skipped_levels: int = 0
    ) -> np.ndarray:
        """(K,) `MATCH`es: each of (N, 3) points in the sensor's frame, with the flattest plane that it lies in."""
        matches = np.empty(len(points), MATCH)
        levels = self._finest + skipped_levels, self._finest + _LEVELS
        return matches[: _match(self._slots, self._voxels, points, phases, world_from_sensor, *levels, matches)]

    def _prune(self, position: np.ndarray, most: int) -> None:
        voxels = self._voxels[1 : self._count]
        squares: np.ndarray = np.sum(
            [(voxels[axis] - at) ** 2 for axis, at in zip("xyz", position, strict=True)], axis=0
        )
        reach = min(MAX_RANGE_M**2, np.partition(squares, most - 1)[most - 1] if len(voxels) >= most else math.inf)
        self._slots.fill(0)
        self._count = _keep(self._slots, self._voxels, squares < reach)
        self._pruned_at = position.copy()


@kernel
def _locate(xyz: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray]:
    """For flat coordinates: each point's voxel's key, and which of the voxel's 4×4×4 places it is in."""
    keys, places = np.empty(len(xyz) // 3, np.int64), np.empty(len(xyz) // 3, np.int64)
    # Each level's grid is shifted, so that a surface on one grid's seam lies inside a voxel of the next.
    scale, shift = 4 / 2.0**level, 4 * (0.382 * level + 0.21)
    for n in range(len(keys)):
        i = math.floor(xyz[3 * n] * scale + shift)
        j = math.floor(xyz[3 * n + 1] * scale + shift)
        k = math.floor(xyz[3 * n + 2] * scale + shift)
        keys[n] = (((i >> 2 & 0x7FFFF) << 19 | (j >> 2 & 0x7FFFF)) << 19 | (k >> 2 & 0x7FFFF)) << 4 | (level & 15)
        places[n] = (i & 3) << 4 | (j & 3) << 2 | (k & 3)
    return keys, places


@kernel
def _look_up(slots: np.ndarray, voxels: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's voxel, or 0. The first loops have no branches, so that their cache misses overlap."""
    indices, differences, voxel_keys = np.empty(len(keys), np.int32), np.empty_like(keys), voxels["key"]
    for i in range(len(keys)):
        indices[i] = slots[first_slot(slots, keys[i])]
    for i in range(len(keys)):
        differences[i] = (voxels[np.uint32(indices[i])].key ^ keys[i]) * (indices[i] != 0)
    for i in range(len(keys)):
        if differences[i]:
            indices[i] = slots[find_slot(slots, voxel_keys, keys[i])]
    return indices


@kernel
def _keep(slots: np.ndarray, voxels: np.ndarray, kept: np.ndarray) -> int:
    count, voxel_keys = 1, voxels["key"]
    for i in range(len(kept)):
        if kept[i]:
            voxels[count] = voxels[i + 1]
            slots[find_slot(slots, voxel_keys, voxels[count].key)] = count
            count += 1
    return count


@kernel
def _insert(slots: np.ndarray, voxels: np.ndarray, count: int, points: np.ndarray, finest: int) -> int:
    voxel_keys = voxels["key"]
    for level in range(finest, finest + _LEVELS):
        keys, places = _locate(points.reshape(-1), level)
        indices = _look_up(slots, voxels, keys)
        for i in range(len(points)):
            if not indices[i]:
                slot = find_slot(slots, voxel_keys, keys[i])
                if not slots[slot]:
                    slots[slot] = count
                    voxels[count] = voxels[0]
                    voxels[count].key = keys[i]
                    count += 1
                indices[i] = slots[slot]
        for i in range(len(points)):
            _add_point(voxels[indices[i]], places[i], points[i, 0], points[i, 1], points[i, 2])
    return count


@kernel
def _flattest(
    slots: np.ndarray, voxels: np.ndarray, points: np.ndarray, first_level: int, end_level: int
) -> np.ndarray:
    """For each of (N, 3) points, the voxel with the flattest plane, or 0. The finest wins if it is flat enough."""
    best, least = np.zeros(len(points), np.int32), np.full(len(points), np.inf, np.float32)
    for level in range(first_level, end_level):
        indices, size_m = _look_up(slots, voxels, _locate(points.reshape(-1), level)[0]), 2.0**level
        for i in range(len(points)):
            voxel = voxels[indices[i]]
            is_wanted = (least[i] >= _FLAT_ENOUGH_M**2) & (voxel.places >= _FEWEST_PLACES)
            if is_wanted & (voxel.count > _REFIT_GROWTH * voxel.fitted_count):
                _fit(voxel, size_m)
            is_better = is_wanted & (voxel.variance < least[i])
            best[i] = indices[i] if is_better else best[i]
            least[i] = voxel.variance if is_better else least[i]
    return best


@kernel
def _match(
    slots: np.ndarray,
    voxels: np.ndarray,
    points: np.ndarray,
    phases: np.ndarray,
    pose: np.ndarray,
    first_level: int,
    end_level: int,
    matches: np.ndarray,
) -> int:
    placed = np.empty((len(points), 3))
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        for axis in range(3):
            placed[i, axis] = pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2] * z + pose[axis, 3]
    best = _flattest(slots, voxels, placed, first_level, end_level)
    count = 0
    for i in range(len(points)):
        voxel, match = voxels[best[i]], matches[count]
        x, y, z, a, b, c = points[i, 0], points[i, 1], points[i, 2], voxel.nx, voxel.ny, voxel.nz
        match.x, match.y, match.z, match.phase = x, y, z, phases[i]
        match.nx = pose[0, 0] * a + pose[1, 0] * b + pose[2, 0] * c
        match.ny = pose[0, 1] * a + pose[1, 1] * b + pose[2, 1] * c
        match.nz = pose[0, 2] * a + pose[1, 2] * b + pose[2, 2] * c
        match.distance = a * (placed[i, 0] - voxel.x) + b * (placed[i, 1] - voxel.y) + c * (placed[i, 2] - voxel.z)
        range_squared = x * x + y * y + z * z
        match.variance = voxel.variance + _RANGE_NOISE_M**2 + _ANGLE_NOISE**2 * range_squared
        # The empty voxel's normal is zero, so it fails this too.
        count += (match.nx * x + match.ny * y + match.nz * z) ** 2 > _LEAST_INCIDENCE**2 * range_squared
    return count


@kernel
def _add_point(voxel: Any, place: int, x: float, y: float, z: float) -> None:
    """A full voxel stays as it is, so that a sensor at rest cannot drag the map along."""
    if voxel.count < _MOST_POINTS:
        bit = np.uint64(1) << np.uint64(place)
        voxel.places += not voxel.visited & bit
        voxel.visited |= bit
        # Welford's update, which keeps its precision however far the drive has gone.
        voxel.count += 1
        dx, dy, dz, share = x - voxel.x, y - voxel.y, z - voxel.z, 1 / voxel.count
        voxel.x += dx * share
        voxel.y += dy * share
        voxel.z += dz * share
        voxel.xx += dx * dx * (1 - share)
        voxel.xy += dx * dy * (1 - share)
        voxel.xz += dx * dz * (1 - share)
        voxel.yy += dy * dy * (1 - share)
        voxel.yz += dy * dz * (1 - share)
        voxel.zz += dz * dz * (1 - share)


@kernel
def _fit(voxel: Any, size_m: float) -> None:
    """Sets the normal, and the variance of a point about the plane: infinite if the points make no plane."""
    count = voxel.fitted_count = voxel.count
    # The closed form for the eigenvalues of a symmetric 3×3 matrix.
    mean = (np.float64(voxel.xx) + voxel.yy + voxel.zz) / 3
    xx, yy, zz = voxel.xx - mean, voxel.yy - mean, voxel.zz - mean
    xy, xz, yz = np.float64(voxel.xy), np.float64(voxel.xz), np.float64(voxel.yz)
    spread = math.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-12
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    cosine = math.cos(math.acos(min(max(determinant / (2 * spread**3), -1.0), 1.0)) / 3)
    offset = math.sqrt(3 * max(1 - cosine * cosine, 0.0))
    least, middle = mean - spread * (cosine + offset), mean - spread * (cosine - offset)

    voxel.variance = np.inf
    if middle > max(count * (_LEAST_WIDTH * size_m) ** 2, least):
        voxel.nx, voxel.ny, voxel.nz = _axis(voxel, least)
        voxel.variance = (least / count * voxel.places + (_PRIOR_THICKNESS * size_m) ** 2) / (voxel.places - 3)


@kernel
def _axis(voxel: Any, eigenvalue: float) -> tuple[float, float, float]:
    """The scatter's eigenvector: the longest column of the adjugate of (scatter − eigenvalue)."""
    xx, yy, zz = voxel.xx - eigenvalue, voxel.yy - eigenvalue, voxel.zz - eigenvalue
    xy, xz, yz = np.float64(voxel.xy), np.float64(voxel.xz), np.float64(voxel.yz)
    a, b, c = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    ab, ac, bc = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
    x, y, z = (a, ab, ac) if abs(a) > max(abs(b), abs(c)) else (ab, b, bc) if abs(b) > abs(c) else (ac, bc, c)
    scale = 1 / math.sqrt(x * x + y * y + z * z + 1e-60)
    return x * scale, y * scale, z * scale
