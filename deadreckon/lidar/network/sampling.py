"""From a scan to a network's input: voxel centroids, ordered so that every prefix covers the scene evenly.

Farthest-point sampling has the same property, at a cost quadratic in the points. Here a pyramid level is a slice.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from deadreckon.errors import InputError
from deadreckon.jit import kernel
from deadreckon.lidar.ground import segment_ground, segmenter_fingerprint
from deadreckon.lidar.key_table import find_slot, free_slots

GROUND_CHOICES = ("remove", "thin", "keep")
FEWEST_POINTS = 64
"""A sample with fewer says nothing about a motion."""
_OCTAVES = 6
_AXIS_BITS = 16
_AXIS_MIDDLE = 1 << (_AXIS_BITS - 1)
_EVERY_AXIS = 1 | 1 << _AXIS_BITS | 1 << 2 * _AXIS_BITS
_GROUND_BIT = 1 << 3 * _AXIS_BITS


@dataclass(frozen=True)
class Sampling:
    points: int = 8192
    range_m: float = 30.0
    """Half the side of the cube that is kept around the sensor."""
    voxel_m: float = 0.2
    ground: str = "remove"
    """`remove` it, `thin` it to twice the spacing of the rest, or `keep` it without looking for it."""
    segmenter: str = "geometric"
    """What finds it: a `method` of `segment_ground`."""

    def __post_init__(self) -> None:
        if self.ground not in GROUND_CHOICES:
            raise InputError(f"sampling.ground is {self.ground!r}; choose from {', '.join(GROUND_CHOICES)}")
        if self.points < 1 or not 0 < self.range_m < self.voxel_m * _AXIS_MIDDLE:
            raise InputError(f"sampling needs positive sizes, and a range under {_AXIS_MIDDLE} voxels; got {self}")

    def identity(self) -> dict[str, Any]:
        """JSON that changes with the settings and with the segmenter's weights."""
        return asdict(self) | {"segmenter": self.ground != "keep" and segmenter_fingerprint(self.segmenter)}

    def __call__(self, scan: np.ndarray) -> np.ndarray:
        """(N, 3) float32 → at most `points` rows of x, y, z and 1 for ground or else 0."""
        is_ground = np.zeros(len(scan), bool) if self.ground == "keep" else segment_ground(scan, self.segmenter)
        xyz = np.ascontiguousarray(scan[:, :3], np.float32).reshape(-1)
        point_keys = _voxel_keys(xyz, is_ground, self.ground != "remove", self.range_m, self.voxel_m)
        keys, centroids = _voxel_centroids(xyz, point_keys)
        return centroids.take(_coarse_to_fine(keys)[: self.points], axis=0)


@kernel
def _voxel_keys(
    xyz: np.ndarray, is_ground: np.ndarray, with_ground: bool, range_m: float, voxel_m: float
) -> np.ndarray:
    """For flat coordinates; 0 for a point that is left out. With no branch, the loop vectorises."""
    keys, scale, reach = np.empty(len(is_ground), np.int64), np.float32(1 / voxel_m), np.float32(range_m)
    for n in range(len(keys)):
        x, y, z = xyz[3 * n], xyz[3 * n + 1], xyz[3 * n + 2]
        i, j, k = np.int32(np.floor(x * scale)), np.int32(np.floor(y * scale)), np.int32(np.floor(z * scale))
        key = i + _AXIS_MIDDLE | j + _AXIS_MIDDLE << _AXIS_BITS | k + _AXIS_MIDDLE << 2 * _AXIS_BITS
        kept = (abs(x) < reach) & (abs(y) < reach) & (abs(z) < reach) & (with_ground | (not is_ground[n]))
        keys[n] = key | _GROUND_BIT * is_ground[n] if kept else 0
    return keys


@kernel
def _voxel_centroids(xyz: np.ndarray, point_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(M,) keys and (M, 4) centroids in the order of their hashes, which shuffles them the same way every time."""
    points = len(point_keys)
    slots = free_slots(points + points // 16)
    voxel_keys, sums = np.empty(points + 1, np.int64), np.empty((points + 1, 4), np.float32)
    voxels, last_key, row = 0, 0, np.uint32(0)
    for n, key in enumerate(point_keys):
        if not key:
            continue
        if key != last_key:  # A beam's next return is mostly in the same voxel.
            slot, last_key = find_slot(slots, voxel_keys, key), key
            if not slots[slot]:
                voxels += 1
                slots[slot], voxel_keys[voxels] = voxels, key
                for column in range(4):
                    sums[voxels, column] = 0
            row = slots[slot]
        for axis in range(3):
            sums[row, axis] += xyz[3 * n + axis]
        sums[row, 3] += 1

    rows = np.empty(voxels + 1, np.uint32)
    found = 0
    for row in slots:
        rows[found] = row
        found += row != 0
    keys, centroids = np.empty(voxels, np.int64), np.empty((voxels, 4), np.float32)
    for n in range(voxels):
        keys[n], row = voxel_keys[rows[n]], rows[n]
        for axis in range(3):
            centroids[n, axis] = sums[row, axis] / sums[row, 3]
        centroids[n, 3] = keys[n] >= _GROUND_BIT
    return keys, centroids


@kernel
def _coarse_to_fine(keys: np.ndarray) -> np.ndarray:
    """Row numbers: first one voxel from each of the largest cells, then one from each cell half that size, and on."""
    order = np.empty(len(keys), np.int64)
    for n in range(len(keys)):
        order[n] = n
    passed_over, cells = np.empty_like(order), np.empty(len(keys) + 1, np.int64)
    standing = len(keys)
    for octave in range(1, _OCTAVES + 1):
        slots = free_slots(2 * standing)
        kept, dropped = 0, 0
        for n in range(standing):
            row = order[n]
            halvings = octave + (keys[row] >= _GROUND_BIT)
            cell = keys[row] | ((1 << halvings) - 1) * _EVERY_AXIS
            slot = find_slot(slots, cells, cell)
            is_first = slots[slot] == 0
            slots[slot], cells[n + 1], order[kept], passed_over[dropped] = n + 1, cell, row, row
            kept += is_first
            dropped += not is_first
        for n in range(dropped):
            order[kept + n] = passed_over[n]
        standing = kept
    return order
