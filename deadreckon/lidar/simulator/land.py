"""The land beside the road: what each plot is used for, and the shape of the ground."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from deadreckon.lidar.simulator.materials import Material
from deadreckon.lidar.simulator.noise import Waves, smoothstep, wander
from deadreckon.lidar.simulator.road import LEFT, RIGHT, Road
from deadreckon.lidar.simulator.shapes import Mesh, merge, sheet
from deadreckon.lidar.simulator.spec import DriveSpec

_USES = {
    "town": {"terrace": 2.5, "houses": 5, "park": 1, "car_park": 0.8, "sheds": 0.7, "wood": 0.8, "field": 0.2},
    "country": {"field": 4, "wood": 3, "park": 2, "houses": 1, "sheds": 0.5},
    "highway": {"field": 4, "wood": 4, "park": 2, "sheds": 0.7},
}
_COVER = {
    "street": Material.ASPHALT,
    "terrace": Material.PAVEMENT,
    "car_park": Material.PARKING,
    "sheds": Material.PARKING,
    "houses": Material.LAWN,
    "park": Material.LAWN,
    "field": Material.MEADOW,
    "wood": Material.MEADOW,
}
_KERB_WIDTH_M = 0.04
_BEYOND_PAVEMENT_M = np.array(
    [0, 0.3, 0.7, 1.2, 1.8, 2.5, 3.3, 4.2, 5.3, 6.5, 8, 10, 12, 15, 19, 24, 31, 40, 52, 68, 88]
)


class Plot(NamedTuple):
    side: int
    start_m: int
    end_m: int
    use: str


class Land:
    """Its arrays are (side, metre along the road)."""

    def __init__(self, spec: DriveSpec, road: Road) -> None:
        rng = spec.random("land")
        self.road = road
        town = road.scene == "town"
        # Each drive has its own mix of uses, so that one is all suburb and another all forest.
        mix = rng.dirichlet(0.8 * np.array(list(_USES[road.scene].values())))
        self.plots = [plot for side in (RIGHT, LEFT) for plot in self._divide(rng, side, mix)]
        self.cover = np.zeros((2, len(road.along)), np.uint8)
        for plot in self.plots:
            self.cover[plot.side, plot.start_m : plot.end_m] = _COVER[plot.use]
        wild = gaussian_filter1d((self.cover >= Material.LAWN).astype(float), 2)

        def varying(scale_m: float) -> np.ndarray:
            return np.array([wander(rng, road.along, scale_m) for _ in (RIGHT, LEFT)])

        lowered = np.where(varying(8) > 1.1, 0.25, 1) * (self.cover != Material.ASPHALT)
        self.kerb_m = lowered * (rng.uniform(0.06, 0.17) if town else rng.uniform(-0.04, 0.05))
        self.pavement_m = np.clip(rng.uniform(1, 2.6) + 0.6 * varying(60), 0.5, 5) if town else 0.3 + 0 * wild
        self._bank_m = wild * varying(60 if town else 130) * (rng.uniform(0.1, 0.8) if town else rng.uniform(0.3, 2.5))
        self._bank_width_m = 3 + np.abs(self._bank_m) * rng.uniform(2, 4)
        self._ditch_m = wild * np.clip(varying(90), 0, 1.2) * (0.05 if town else 0.5)
        self._roughness = 0.12 + wild * np.exp(0.4 * varying(40)) * (0.6 if town else 1)
        self._bumps = Waves(rng, 2.5, 22, 0.05)

    def _divide(self, rng: np.random.Generator, side: int, mix: np.ndarray) -> list[Plot]:
        town = self.road.scene == "town"
        uses = rng.choice(list(_USES[self.road.scene]), len(self.road.along) // 20 + 1, p=mix)
        plots: list[Plot] = []
        at = 0
        for use in uses:
            if at >= len(self.road.along):
                break
            plots.append(Plot(side, at, at + int(rng.integers(20, 60)), str(use)))
            if rng.random() < {"town": 0.35, "country": 0.08, "highway": 0}[self.road.scene]:
                plots.append(
                    Plot(side, plots[-1].end_m, plots[-1].end_m + int(rng.integers(5, 8 + 6 * town)), "street")
                )
            at = plots[-1].end_m
        return plots

    def _at(self, values: np.ndarray, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        return np.where(across > 0, self.road.sample(values[LEFT], along), self.road.sample(values[RIGHT], along))

    def ground(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """World (..., 3) points on the ground."""
        road = self.road
        xy = road.locate(along, across)
        off_road = np.abs(across) - road.edge_m[(across > 0).astype(int)]
        beyond = np.maximum(off_road - self._at(self.pavement_m, along, across), 0)
        z = road.surface(along, across) + self._at(self.kerb_m, along, across) * (off_road > _KERB_WIDTH_M / 2)
        z += smoothstep(beyond / 25) * (road.hills(xy) - road.sample(road.height, along))
        z += self._at(self._bank_m, along, across) * smoothstep(beyond / self._at(self._bank_width_m, along, across))
        z -= self._at(self._ditch_m, along, across) * smoothstep(1 - np.abs(beyond - 2.2) / 2)
        z += self._at(self._roughness, along, across) * self._bumps(xy) * smoothstep(beyond / 2)
        return np.concatenate([xy, z[..., None]], axis=-1)

    def mesh(self, start_m: int, end_m: int) -> Mesh:
        """The road and the land on both sides of this stretch."""
        road = self.road
        metres = np.arange(start_m, end_m + 1)
        along = road.along[metres, None]
        lanes = np.linspace(-road.edge_m[RIGHT], road.edge_m[LEFT], 9)
        parts = [sheet(self.ground(*np.broadcast_arrays(along, lanes)), Material.ASPHALT)]
        for side, sign in ((RIGHT, -1), (LEFT, 1)):
            outer = self.pavement_m[side, metres, None] + _BEYOND_PAVEMENT_M
            off_road = np.hstack([np.tile([0, _KERB_WIDTH_M], (len(metres), 1)), outer])
            across = np.minimum(road.edge_m[side] + off_road, self._reach(metres, sign)[:, None] + 1.5)
            materials = np.repeat(self.cover[side, metres[:-1], None], across.shape[1] - 1, axis=1)
            verge = Material.PAVEMENT if road.scene == "town" else Material.LAWN
            materials[materials[:, 0] != Material.ASPHALT, :2] = verge
            parts.append(sheet(self.ground(*np.broadcast_arrays(along, sign * across)), materials))
        return merge(parts)

    def _reach(self, metres: np.ndarray, sign: int) -> np.ndarray:
        """How far sideways the land is nearer to these metres of road than to any other; past that it would fold."""
        road = self.road
        normal = sign * np.column_stack([-np.sin(road.heading[metres]), np.cos(road.heading[metres])])
        others = road.xy[max(metres[0] - 400, 0) : metres[-1] + 400 : 2] - road.xy[metres, None]
        sideways = np.einsum("ijk,ik->ij", others, normal)
        radius = np.einsum("ijk,ijk->ij", others, others) / (2 * np.maximum(sideways, 1e-9))
        return np.where(sideways > 1e-6, radius, np.inf).min(axis=1)
