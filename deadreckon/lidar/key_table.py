"""The hash table behind every grid of voxels.

Its owner keeps the keys in rows from 1 on, beside whatever else a voxel holds. A slot holds a row, or 0 if it is free.
"""

import numpy as np

from deadreckon.jit import kernel


@kernel
def free_slots(keys: int) -> np.ndarray:
    """More slots than `keys`. A table is quick while it is under half full."""
    size = 16
    while size <= keys:
        size *= 2
    return np.zeros(size, np.uint32)


@kernel
def first_slot(slots: np.ndarray, key: int) -> np.uint64:
    return np.uint64((key ^ key >> 31) * 0x1E3779B97F4A7C15 >> 32 & (len(slots) - 1))


@kernel
def find_slot(slots: np.ndarray, keys: np.ndarray, key: int) -> np.uint64:
    """The one that holds this key's row, or the free one where it belongs."""
    slot = first_slot(slots, key)
    while slots[slot] and keys[slots[slot]] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot
