"""Standing shapes and foliage on one plot of land."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from deadreckon.lidar.simulator.land import Land, Plot
from deadreckon.lidar.simulator.materials import Material
from deadreckon.lidar.simulator.road import LEFT
from deadreckon.lidar.simulator.shapes import SHAPES, Mesh, merge

Sizes = tuple[ArrayLike, ArrayLike, ArrayLike]
_OWN_MATERIALS = -1


class Site:
    """Objects stand at `along` the road and `back` from its edge. Any number may be an array, to place many."""

    def __init__(self, land: Land, plot: Plot, course: KDTree, rng: np.random.Generator) -> None:
        self.land, self.plot, self.rng = land, plot, rng
        self._course = course
        self._sign = 1 if plot.side == LEFT else -1
        self._edge_m = land.road.edge_m[plot.side]
        self.pavement_m = land.pavement_m[plot.side, plot.start_m : plot.end_m].max()
        self._placed: dict[str, list[np.ndarray]] = {}

    def put(
        self,
        shape: str,
        along: ArrayLike,
        back: ArrayLike,
        size: Sizes,
        material: int = _OWN_MATERIALS,
        shift: Sizes = (0, 0, 0),
        turn: ArrayLike = 0,
        sloping: bool = False,
        leaf_m: ArrayLike = 0,
    ) -> None:
        """`shift` is in the object's frame: along the road, away from it and up. A `sloping` one follows the ground.

        The shape "foliage" is an ellipsoid of loose leaves, each `leaf_m` wide.
        """
        columns = np.broadcast_arrays(along, back, *size, *shift, turn, sloping, material, leaf_m)
        self._placed.setdefault(shape, []).append(np.array(columns, dtype=float).reshape(len(columns), -1))

    def is_clear(self, along: float, back: float, length: float, depth: float) -> bool:
        """Whether a footprint whose front is centred there keeps off the road, wherever that turns."""
        road = self.land.road
        x, y = np.meshgrid(np.linspace(-length / 2, length / 2, 6), self._sign * np.linspace(0, depth, 6))
        heading = road.heading[int(along)]
        offsets = np.stack([x * np.cos(heading) - y * np.sin(heading), x * np.sin(heading) + y * np.cos(heading)], -1)
        front = road.locate(np.array(along), np.array(self._sign * (self._edge_m + back)))
        return bool(self._course.query(front + offsets)[0].min() > self._edge_m + 0.4)

    def mesh(self) -> Mesh:
        road = self.land.road
        shapes = np.concatenate([[shape] * sum(p.shape[1] for p in parts) for shape, parts in self._placed.items()])
        table = np.hstack([part for parts in self._placed.values() for part in parts]).T
        along, back, turn, sloping, material, leaf_m = table[:, [0, 1, 8, 9, 10, 11]].T
        size, shift = table[:, 2:5], table[:, 5:8] * [1, self._sign, 1]
        across = self._sign * (self._edge_m + back)
        foot, ahead, behind = self.land.ground(along + np.array([[0], [1.5], [-1.5]]), np.tile(across, (3, 1)))
        yaw = road.sample(road.heading, along) + turn
        axes = np.zeros((len(table), 3, 3))
        axes[:, 0] = np.column_stack([np.cos(yaw), np.sin(yaw), sloping * np.cos(turn) * (ahead - behind)[:, 2] / 3])
        axes[:, 1, 0], axes[:, 1, 1], axes[:, 2, 2] = -np.sin(yaw), np.cos(yaw), 1
        foot += np.einsum("ni,nij->nj", shift, axes)
        axes *= size[..., None]
        # Inside a turn, a place far back from one stretch of road may lie on the next.
        kept = (back < 0) | (self._course.query(road.locate(along, across))[0] > np.abs(across) - 0.3)

        meshes = []
        for shape in self._placed:
            rows = np.flatnonzero(kept & (shapes == shape))
            if shape == "foliage":
                meshes.append(self._leaves(foot[rows], axes[rows], size[rows], leaf_m[rows]))
            else:
                unit = SHAPES[shape]
                corners = unit.triangles.reshape(-1, 3) @ axes[rows] + foot[rows, None]
                materials = np.where(material[rows, None] == _OWN_MATERIALS, unit.materials, material[rows, None])
                meshes.append(Mesh(corners.reshape(-1, 3, 3), materials.astype(np.uint8).ravel()))
        return merge(meshes)

    def _leaves(self, foot: np.ndarray, axes: np.ndarray, size: np.ndarray, leaf_m: np.ndarray) -> Mesh:
        """Enough leaves to stop about two rays in three."""
        counts = np.clip(2.2 * size[:, :2].mean(axis=1) * size[:, 2] / leaf_m**2, 8, 450).astype(int)
        owner = np.repeat(np.arange(len(foot)), counts)
        spots = self.rng.standard_normal((len(owner), 3))
        spots *= (self.rng.uniform(0.2, 0.55, len(owner)) / np.sqrt(np.einsum("ni,ni->n", spots, spots)))[:, None]
        spots[:, 2] += 0.5
        centres = foot[owner] + np.einsum("ni,nij->nj", spots, axes[owner])
        corners = centres[:, None] + 1.8 * (self.rng.random((len(owner), 3, 3)) - 0.5) * leaf_m[owner, None, None]
        return Mesh(corners, np.full(len(owner), Material.LEAVES, np.uint8))
