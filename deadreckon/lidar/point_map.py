"""A map of a whole drive, for people to look at: one measured point in each voxel."""

import numpy as np

from deadreckon.errors import InputError
from deadreckon.jit import kernel
from deadreckon.lidar.key_table import find_slot, free_slots
from deadreckon.lidar.registration.thinning import MAX_RANGE_M

DEFAULT_VOXEL_M = 0.2
_VOXEL_LIMITS_M = (0.01, 100.0)
_AXIS_BITS = 21  # Keys repeat only after two million voxels along an axis.
_DROPPED = -1


class PointMap:
    """Its memory grows with the surface seen, not with the number of scans."""

    def __init__(self, voxel_m: float = DEFAULT_VOXEL_M) -> None:
        if not _VOXEL_LIMITS_M[0] <= voxel_m <= _VOXEL_LIMITS_M[1]:
            raise InputError(f"a map's voxel must be {_VOXEL_LIMITS_M[0]} to {_VOXEL_LIMITS_M[1]:g} m, not {voxel_m}")
        self._voxel_m = voxel_m
        self._slots, self._keys = free_slots(0), np.empty(1, np.int64)
        """A `key_table` of the voxels that have a point."""
        self._points = [np.empty((0, 3), np.float32)]
        self._count = 0

    def add(self, points: np.ndarray, world_from_sensor: np.ndarray) -> None:
        """Add (N, 3) finite points, given in the sensor's frame."""
        if (needed := self._count + len(points)) >= len(self._keys):
            known, self._slots = self._keys[1 : self._count + 1], free_slots(2 * needed)
            self._keys = np.empty(len(self._slots) // 2, np.int64)
            _claim(self._slots, self._keys, 0, known)
        world, keys = np.empty((len(points), 3), np.float32), np.empty(len(points), np.int64)
        _locate(points, world_from_sensor, 1 / self._voxel_m, world, keys)
        self._count = _claim(self._slots, self._keys, self._count, keys)
        self._points.append(world.compress(keys != _DROPPED, axis=0))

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
        keys[i] = key if x * x + y * y + z * z < MAX_RANGE_M**2 else _DROPPED


@kernel
def _claim(slots: np.ndarray, known: np.ndarray, count: int, keys: np.ndarray) -> int:
    """Enters new keys after the `count` that are `known`, strikes the others out of `keys`, and gives the new count."""
    for i in range(len(keys)):
        if keys[i] != _DROPPED:
            slot = find_slot(slots, known, keys[i])
            if slots[slot]:
                keys[i] = _DROPPED
            else:
                count += 1
                slots[slot], known[count] = count, keys[i]
    return count
