"""A map of a whole drive, for people to look at: one measured point in each voxel."""

import numpy as np

from deadreckon.errors import InputError
from deadreckon.jit import kernel
from deadreckon.lidar.registration.thinning import MAX_RANGE_M

DEFAULT_VOXEL_M = 0.2
_VOXEL_LIMITS_M = (0.01, 100.0)
_AXIS_BITS = 21  # Keys repeat only after two million voxels along an axis.
_FREE = -1


class PointMap:
    """Its memory grows with the surface seen, not with the number of scans."""

    def __init__(self, voxel_m: float = DEFAULT_VOXEL_M) -> None:
        if not _VOXEL_LIMITS_M[0] <= voxel_m <= _VOXEL_LIMITS_M[1]:
            raise InputError(f"a map's voxel must be {_VOXEL_LIMITS_M[0]} to {_VOXEL_LIMITS_M[1]:g} m, not {voxel_m}")
        self._voxel_m = voxel_m
        self._voxels = np.full(2, _FREE, np.int64)
        """A hash set of the keys of the voxels that have a point. It is never more than half full."""
        self._points = [np.empty((0, 3), np.float32)]
        self._count = 0

    def add(self, points: np.ndarray, world_from_sensor: np.ndarray) -> None:
        """Add (N, 3) finite points, given in the sensor's frame."""
        if (needed := 2 * (self._count + len(points))) > len(self._voxels):
            keys, self._voxels = self._voxels, np.full(1 << needed.bit_length(), _FREE, np.int64)
            _claim(self._voxels, keys)
        world, keys = np.empty((len(points), 3), np.float32), np.empty(len(points), np.int64)
        _locate(points, world_from_sensor, 1 / self._voxel_m, world, keys)
        _claim(self._voxels, keys)
        self._points.append(world.compress(keys != _FREE, axis=0))
        self._count += len(self._points[-1])

    @property
    def points(self) -> np.ndarray:
        """(M, 3) float32 in the world's frame."""
        self._points = [np.concatenate(self._points)]
        return self._points[0]


@kernel
def _locate(points: np.ndarray, pose: np.ndarray, voxels_a_metre: float, world: np.ndarray, keys: np.ndarray) -> None:
    """Fills in each point's place in the world, and its voxel's key if it is in range."""
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        key = np.int64(0)
        for axis in range(3):
            world[i, axis] = pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2] * z + pose[axis, 3]
            key = key << _AXIS_BITS | np.int64(np.floor(world[i, axis] * voxels_a_metre)) & ((1 << _AXIS_BITS) - 1)
        keys[i] = key if x * x + y * y + z * z < MAX_RANGE_M**2 else _FREE


@kernel
def _claim(voxels: np.ndarray, keys: np.ndarray) -> None:
    """Enters the keys in the set, and strikes out of `keys` those that were there already."""
    for i in range(len(keys)):
        key = keys[i]
        if key == _FREE:
            continue
        slot = (key ^ key >> 31) * 0x1E3779B97F4A7C15 >> 32 & (len(voxels) - 1)
        while voxels[slot] != _FREE and voxels[slot] != key:
            slot = (slot + 1) & (len(voxels) - 1)
        if voxels[slot] == key:
            keys[i] = _FREE
        voxels[slot] = key
