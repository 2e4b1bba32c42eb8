"""A map of a whole drive, for people to look at: one measured point in each voxel."""

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.poses import transform_points

DEFAULT_VOXEL_M = 0.2
_VOXEL_LIMITS_M = (0.01, 100.0)
_MAX_RANGE_M = 100.0
_AXIS_BITS = 21  # Keys repeat only after two million voxels along an axis.


class PointMap:
    """Its memory grows with the surface seen, not with the number of scans."""

    def __init__(self, voxel_m: float = DEFAULT_VOXEL_M) -> None:
        if not _VOXEL_LIMITS_M[0] <= voxel_m <= _VOXEL_LIMITS_M[1]:
            raise InputError(f"a map's voxel must be {_VOXEL_LIMITS_M[0]} to {_VOXEL_LIMITS_M[1]:g} m, not {voxel_m}")
        self._voxel_m = voxel_m
        self._keys = [np.empty(0, np.int64)]
        self._points = [np.empty((0, 3), np.float32)]
        self._unmerged = 0

    def add(self, points: np.ndarray, world_from_sensor: np.ndarray) -> None:
        """Add (N, 3) finite points, given in the sensor's frame."""
        world = transform_points(world_from_sensor, points[np.einsum("ij,ij->i", points, points) < _MAX_RANGE_M**2])
        x, y, z = np.floor(world.T / self._voxel_m).astype(np.int64) & ((1 << _AXIS_BITS) - 1)
        keys, firsts = np.unique((x << 2 * _AXIS_BITS) | (y << _AXIS_BITS) | z, return_index=True)
        self._keys.append(keys)
        self._points.append(world[firsts].astype(np.float32))
        self._unmerged += len(keys)
        if self._unmerged > len(self._keys[0]):  # Merging each time would take quadratic time.
            self._merge()

    @property
    def points(self) -> np.ndarray:
        """(M, 3) float32 in the world's frame."""
        self._merge()
        return self._points[0]

    def _merge(self) -> None:
        keys, firsts = np.unique(np.concatenate(self._keys), return_index=True)
        self._keys, self._points, self._unmerged = [keys], [np.concatenate(self._points)[firsts]], 0
