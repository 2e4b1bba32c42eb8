"""The cylindrical partition: from levelled points to the network's input. All of it is float32, on the CPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from deadreckon.errors import InputError

POINT_FEATURES = 8
KERNELS = {
    "313": np.s_[:, 1, :],
    "133": np.s_[1, :, :],
    "311": np.s_[:, 1, 1],
    "131": np.s_[1, :, 1],
    "113": np.s_[1, 1],
}
"""Parts of a voxel's 3 × 3 × 3 neighbourhood, named by their size in rings, sectors and layers."""
_MOST_VOXELS = 50_000_000


class Level(NamedTuple):
    """The V voxels that hold points, at one resolution."""

    neighbours: dict[str, Tensor]
    """For each kernel, the (V, K) rows of each voxel's neighbours; V stands for an empty one."""
    slots: Tensor
    """(V,): eight times the row of each voxel's parent in the next level, plus which of its children it is."""


class Voxels(NamedTuple):
    features: Tensor
    """(N, POINT_FEATURES), for the points of all scans in turn."""
    voxel_of_point: Tensor
    levels: list[Level]
    """Fine to coarse, each half the size of the last on every axis."""

    def to(self, device: torch.device, non_blocking: bool = False) -> "Voxels":
        def move(tensor: Tensor) -> Tensor:
            return tensor.to(device, non_blocking=non_blocking)

        levels = [Level({k: move(v) for k, v in tables.items()}, move(slots)) for tables, slots in self.levels]
        return Voxels(move(self.features), move(self.voxel_of_point), levels)


@dataclass(frozen=True)
class Cylinder:
    """Points outside it go to the nearest voxel."""

    rings: int
    sectors: int
    layers: int
    radius_m: float
    half_height_m: float

    def __post_init__(self) -> None:
        counts = self.rings, self.sectors, self.layers
        if not all(isinstance(count, int) and count > 0 for count in counts) or prod(counts) > _MOST_VOXELS:
            raise InputError(f"the cylinder needs whole, positive counts, and {_MOST_VOXELS:,} voxels at most: {self}")
        if not (self.radius_m > 0 and self.half_height_m > 0):
            raise InputError(f"the cylinder needs positive sizes: {self}")

    def partition(self, scans: Sequence[np.ndarray], depth: int) -> Voxels:
        """Each scan is (N, 3) float32, with the ground near the sensor at z = 0."""
        x, y, z = np.ascontiguousarray(np.concatenate(scans).T)
        ring = np.minimum(np.sqrt(x * x + y * y) * (self.rings / self.radius_m), self.rings - 0.01)
        sector = np.clip((np.arctan2(y, x) / (2 * np.pi) + 0.5) * self.sectors, 0, self.sectors - 0.01)
        layer = np.clip((z / self.half_height_m + 1) * (self.layers / 2), 0, self.layers - 0.01)
        scan = np.repeat(np.arange(len(scans), dtype=np.int32), [len(points) for points in scans])
        places = np.stack([scan, ring, sector, layer], dtype=np.int32, casting="unsafe")

        shape = np.array([len(scans), self.rings, self.sectors, self.layers])
        voxels, voxel_of_point, neighbours = _occupy(places, shape)
        levels = []
        for _ in range(depth):
            child = 4 * (voxels[1] & 1) + 2 * (voxels[2] & 1) + (voxels[3] & 1)
            shape[1:], voxels[1:] = (shape[1:] + 1) // 2, voxels[1:] // 2
            voxels, parent, coarser_neighbours = _occupy(voxels, shape)
            levels.append(Level(neighbours, torch.from_numpy(8 * parent + child)))
            neighbours = coarser_neighbours

        # No reflectance and no bearing: neither carries over from one sensor to another.
        z = np.clip(z, -4 * self.half_height_m, 4 * self.half_height_m)
        pillar = (places[0].astype(np.int64) * self.rings + places[1]) * self.sectors + places[2]
        features = [
            ring * (2 / self.rings),
            z / 2,
            *(2 * (exact - np.floor(exact)) - 1 for exact in (ring, sector, layer)),
            np.tanh(2 * _above_lowest(z, pillar)),
            np.tanh(8 * _above_lowest(z, voxel_of_point)),
            np.tanh(8 * _above_lowest(-z, voxel_of_point)),
        ]
        return Voxels(torch.from_numpy(np.stack(features)).T, torch.from_numpy(voxel_of_point), levels)


def _occupy(places: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, Tensor]]:
    """From (4, N) scan, ring, sector and layer: the (4, V) distinct ones, each one's row, and their neighbours."""
    # An empty ring and layer after the last stop neighbours from wrapping round. Sectors do wrap.
    scans, rings, sectors, layers = padded = tuple(int(size) for size in np.add(shape, (0, 1, 0, 1)))
    keys = np.ravel_multi_index(tuple(places), padded)
    is_held = np.zeros(scans * rings * sectors * layers, bool)
    is_held[keys] = True
    held = np.flatnonzero(is_held)
    rows = np.full(len(is_held), len(held), np.int32)
    rows[held] = np.arange(len(held))

    scan, ring, sector, layer = voxels = np.stack(np.unravel_index(held, padded))
    steps = np.arange(-1, 2)[:, None]
    pillars = (scan * rings + ring + steps)[:, None] * sectors + (sector + steps) % sectors
    around = rows[pillars[:, :, None] * layers + (layer + steps)]
    tables = {name: torch.from_numpy(around[part].reshape(-1, len(held)).T.copy()) for name, part in KERNELS.items()}
    return voxels, rows[keys].astype(np.int64), tables


def _above_lowest(z: np.ndarray, groups: np.ndarray) -> np.ndarray:
    lowest = np.full(groups.max() + 1, np.inf, np.float32)
    np.minimum.at(lowest, groups, z)
    return z - lowest[groups]
