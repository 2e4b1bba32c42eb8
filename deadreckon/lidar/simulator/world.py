"""The still world, built only around where the vehicle is."""

import numpy as np
from scipy.spatial import KDTree

from deadreckon.lidar.simulator.land import Land
from deadreckon.lidar.simulator.raycast import Target
from deadreckon.lidar.simulator.road import Road
from deadreckon.lidar.simulator.scenery import furnish
from deadreckon.lidar.simulator.sensor import MAX_RANGE_M
from deadreckon.lidar.simulator.shapes import Mesh, merge
from deadreckon.lidar.simulator.site import Site
from deadreckon.lidar.simulator.spec import DriveSpec

_STRETCH_M = 80


class World:
    def __init__(self, spec: DriveSpec, road: Road) -> None:
        self._spec, self._road = spec, road
        self._land = Land(spec, road)
        self._course = KDTree(road.xy)
        self._meshes: dict[tuple[str, int], Mesh] = {}
        self._current: tuple[int, Target, np.ndarray] | None = None

    def around(self, along: float) -> tuple[Target, np.ndarray]:
        """All that can be seen from there, and the world position of its origin: float32 is too coarse for more."""
        stretch = int(along // _STRETCH_M)
        if self._current is None or self._current[0] != stretch:
            self._current = (stretch, *self._build(stretch))
        return self._current[1:]

    def _build(self, stretch: int) -> tuple[Target, np.ndarray]:
        road = self._road
        driven = road.xy[stretch * _STRETCH_M : (stretch + 1) * _STRETCH_M + 1 : _STRETCH_M // 4]
        near = np.zeros(len(road.along), bool)
        # Land that belongs to road out of range can itself be in range, where the road bends away.
        for metres in self._course.query_ball_point(driven, MAX_RANGE_M + 25):
            near[metres] = True
        near[-_STRETCH_M:] = False  # A plot there would run off the end of the road.
        wanted = [("ground", int(index)) for index in np.unique(np.flatnonzero(near) // 20)]
        wanted += [("plot", i) for i, plot in enumerate(self._land.plots) if near[plot.start_m : plot.end_m].any()]
        self._meshes = {key: self._meshes.get(key) or self._mesh(*key) for key in wanted}
        origin = np.append(driven[2], road.height[stretch * _STRETCH_M])
        whole = merge(self._meshes.values())
        return Target(Mesh(whole.triangles - origin, whole.materials)), origin

    def _mesh(self, kind: str, index: int) -> Mesh:
        if kind == "ground":
            return self._land.mesh(20 * index, 20 * (index + 1))
        site = Site(self._land, self._land.plots[index], self._course, self._spec.random("plot", index))
        furnish(site)
        return site.mesh()
