"""From a scan to a network's input: voxel centroids, ordered so that every prefix covers the scene evenly.

Farthest-point sampling has the same property, at a cost quadratic in the points. Here a pyramid level is a slice.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from deadreckon.errors import InputError
from deadreckon.jit import kernel
from deadreckon.lidar.ground import segment_ground, segmenter_fingerprint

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
        keys, centroids = _voxel_centroids(scan, is_ground, self.ground != "remove", self.range_m, self.voxel_m)
        return centroids[_coarse_to_fine(keys)[: self.points]]


@kernel
def _slot(table: np.ndarray, key: int) -> int:
    """Where `key` is, or belongs, in an open hash table whose size is a power of two and whose gaps are 0."""
    last = len(table) - 1
    slot = (key * 0x2545F4914F6CDD1D >> 40) & last
    while table[slot] != 0 and table[slot] != key:
        slot = (slot + 1) & last
    return slot


@kernel
def _empty_table(entries: int) -> np.ndarray:
    size = 16
    while size <= entries:
        size *= 2
    return np.zeros(size, np.int64)


@kernel
def _voxel_centroids(
    scan: np.ndarray, is_ground: np.ndarray, with_ground: bool, range_m: float, voxel_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """(M,) keys and (M, 4) centroids in the order of their hashes, which shuffles them the same way every time."""
    table = _empty_table(len(scan) + len(scan) // 16)
    row_in_slot = np.empty(len(table), np.int32)
    sums = np.empty((len(scan), 4), np.float32)
    voxels, last_key, row = 0, 0, 0
    for n in range(len(scan)):
        x, y, z = scan[n, 0], scan[n, 1], scan[n, 2]
        if (is_ground[n] and not with_ground) or not (abs(x) < range_m and abs(y) < range_m and abs(z) < range_m):
            continue
        key = int(x / voxel_m + _AXIS_MIDDLE) | int(y / voxel_m + _AXIS_MIDDLE) << _AXIS_BITS
        key |= int(z / voxel_m + _AXIS_MIDDLE) << 2 * _AXIS_BITS | _GROUND_BIT * is_ground[n]
        if key != last_key:  # A beam's next return is mostly in the same voxel.
            slot, last_key = _slot(table, key), key
            if table[slot] == 0:
                table[slot], row_in_slot[slot] = key, voxels
                for column in range(4):
                    sums[voxels, column] = 0
                voxels += 1
            row = row_in_slot[slot]
        sums[row, 0] += x
        sums[row, 1] += y
        sums[row, 2] += z
        sums[row, 3] += 1

    slots = np.empty(voxels + 1, np.int64)
    found = 0
    for slot in range(len(table)):
        slots[found] = slot
        found += table[slot] != 0
    keys, centroids = np.empty(voxels, np.int64), np.empty((voxels, 4), np.float32)
    for n in range(voxels):
        keys[n], row = table[slots[n]], row_in_slot[slots[n]]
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
    passed_over = np.empty_like(order)
    standing = len(keys)
    for octave in range(1, _OCTAVES + 1):
        table = _empty_table(2 * standing)
        kept, dropped = 0, 0
        for n in range(standing):
            row = order[n]
            halvings = octave + (keys[row] >= _GROUND_BIT)
            cell = keys[row] | ((1 << halvings) - 1) * _EVERY_AXIS
            slot = _slot(table, cell)
            is_first = table[slot] == 0
            table[slot], order[kept], passed_over[dropped] = cell, row, row
            kept += is_first
            dropped += not is_first
        for n in range(dropped):
            order[kept + n] = passed_over[n]
        standing = kept
    return order
