"""The course and lanes of the road.

A place is given by `along`, in metres down the middle of our own lane, and `across`, in metres to the left of it.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from deadreckon.lidar.simulator.noise import Waves, smoothstep, wander
from deadreckon.lidar.simulator.spec import SWEEP_S, DriveSpec

RIGHT, LEFT = 0, 1
_SPARE_M = 300  # Of road before the start and past the end.
_CRUISE_MPS = {"town": (5.0, 14.0), "country": (11.0, 26.0), "highway": (20.0, 35.0)}
_BEND_RADIUS_M = {"town": (120, 1500), "country": (100, 600), "highway": (600, 2500)}
_HILL_SLOPE = {"town": (0.005, 0.05), "country": (0.015, 0.07), "highway": (0.005, 0.03)}


class Road:
    """Its arrays have an entry every metre."""

    def __init__(self, spec: DriveSpec) -> None:
        rng = spec.random("road")
        self.scene = spec.scene
        self._lay_lanes(rng)
        self.start_m = _SPARE_M + rng.uniform(0, 200)
        slowest, fastest = _CRUISE_MPS[spec.scene]
        usual_mps = rng.uniform(slowest, fastest)
        start_mps = spec.start_speed_mps or 0.0
        driven_m = max(fastest, start_mps) * (spec.scans * SWEEP_S + 10)
        self.along = np.arange(np.ceil(self.start_m + driven_m + _SPARE_M))
        self.cruise_mps = np.minimum(usual_mps * np.exp(0.15 * wander(rng, self.along, 150)), fastest)

        bends = wander(rng, self.along, 250 if spec.scene == "highway" else 70)
        radius_m = np.exp(rng.uniform(*np.log(_BEND_RADIUS_M[spec.scene])))
        swing = 0.7 * np.tanh(bends * (250 if spec.scene == "highway" else 70) / radius_m)
        braking_m = 0 if spec.start_speed_mps is None else self.start_m + start_mps**2 / 3
        if start_mps > usual_mps:  # A fast start needs gentle bends until there has been room to slow down.
            swing *= 1 - (1 - (usual_mps / start_mps) ** 2) * smoothstep((braking_m + 300 - self.along) / 300)
        turns = self._turns(rng, after_m=braking_m)
        # The heading stays within a right angle of one direction, so the road never crosses itself.
        self.heading = turns + swing * np.cos(turns)
        self.curvature = np.gradient(self.heading)
        halfway = (self.heading[1:] + self.heading[:-1]) / 2
        self.xy = np.cumsum(np.vstack([[0, 0], np.column_stack([np.cos(halfway), np.sin(halfway)])]), axis=0)

        self.hills = Waves(rng, 130, 1500, rng.uniform(*_HILL_SLOPE[spec.scene]))
        self.height = gaussian_filter1d(self.hills(self.xy), 5, mode="nearest") + 0.015 * wander(rng, self.along, 9)
        banking = -np.clip(gaussian_filter1d(self.curvature, 10) * 15, -0.05, 0.05) * (spec.scene != "town")
        self.cross_slope = banking + 0.008 * wander(rng, self.along, 30)
        self.camber = rng.uniform(0.005, 0.028)

    def _lay_lanes(self, rng: np.random.Generator) -> None:
        highway, town = self.scene == "highway", self.scene == "town"
        width = rng.uniform(3.4, 3.8) if highway else rng.uniform(2.7, 3.5)
        count = int(rng.integers(2, 4)) if highway else 1 + int(town and rng.random() < 0.25)
        with_us = (np.arange(count) - rng.integers(count)) * width
        self.median_m = rng.uniform(2.5, 6) if highway else 0.0
        self.crown_m = with_us[-1] + (width + self.median_m) / 2
        self.lanes_beside = with_us[with_us != 0]
        self.lanes_against = 2 * self.crown_m - with_us
        leftmost = self.lanes_against[0]
        if town and count == 1 and rng.random() < 0.45:  # A narrow street, with no lane for oncoming traffic.
            self.lanes_against, leftmost = np.empty(0), rng.uniform(0, 1.5)
            self.crown_m = leftmost / 2
        self.parking = (rng.random(2) < 0.5) & town
        shoulder = 2.0 * self.parking + (rng.uniform(1, 3) if highway else 0.2)
        self.edge_m = np.array([-with_us[0], leftmost]) + width / 2 + shoulder
        """How far the right and the left edge lie from our lane."""

    def _turns(self, rng: np.random.Generator, after_m: float) -> np.ndarray:
        """The heading that junctions add."""
        rate = np.zeros(len(self.along))
        if self.scene == "highway":
            return rate
        town = self.scene == "town"
        heading, at = 0.0, after_m
        while True:
            at += rng.uniform(45, 220) if town else rng.uniform(150, 900)
            angle = rng.choice([-1, 1]) * (rng.normal(np.pi / 2, 0.1) if rng.random() < 0.7 else rng.uniform(0.4, 1.2))
            if abs(heading + angle) > 1.9:
                angle = -angle
            angle = np.clip(heading + angle, -np.pi / 2, np.pi / 2) - heading
            radius_m = self.edge_m[int(angle > 0)] + (rng.uniform(4, 12) if town else rng.uniform(10, 50))
            length = int(abs(angle) * radius_m) + 1
            if at + length >= len(rate):
                return np.cumsum(gaussian_filter1d(rate, 2.5))
            rate[int(at) : int(at) + length] = angle / length
            heading, at = heading + angle, at + length

    def sample(self, values: np.ndarray, along: np.ndarray) -> np.ndarray:
        """One of the per-metre arrays, interpolated."""
        index = np.clip(along.astype(int), 0, len(values) - 2)
        return values[index] + (along - index) * (values[index + 1] - values[index])

    def locate(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """World (..., 2) positions."""
        heading = self.sample(self.heading, along)
        x = self.sample(self.xy[:, 0], along) - across * np.sin(heading)
        y = self.sample(self.xy[:, 1], along) + across * np.cos(heading)
        return np.stack([x, y], axis=-1)

    def surface(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """The height of the asphalt, or that of its nearer edge."""
        across = np.clip(across, -self.edge_m[RIGHT], self.edge_m[LEFT])
        fall = self.camber * (np.hypot(across - self.crown_m, 0.7) - self.crown_m)
        return self.sample(self.height, along) + self.sample(self.cross_slope, along) * across - fall
