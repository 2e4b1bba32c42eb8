"""Spinning LiDARs: where their rays go, and what they report of a hit."""

from typing import NamedTuple

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.simulator import materials
from deadreckon.lidar.simulator.raycast import Hits
from deadreckon.lidar.simulator.spec import SWEEP_S, DriveSpec

MAX_RANGE_M = 80.0
_MIN_RANGE_M = 1.0


class _Model(NamedTuple):
    elevations_deg: np.ndarray
    laser_heights_m: np.ndarray
    columns: int
    range_noise_m: float
    mounting_heights_m: tuple[float, float]


_MODELS = {
    # The HDL-64E has two blocks of lasers, both above the origin of its frame.
    64: _Model(
        np.concatenate([np.linspace(2.0, -8.65, 32), np.linspace(-9.0, -24.9, 32)]),
        np.repeat([0.203, 0.12], 32),
        2083,
        0.011,
        (1.6, 1.95),
    ),
    32: _Model(np.linspace(10.67, -30.67, 32), np.zeros(32), 2170, 0.012, (1.6, 2.2)),
    16: _Model(np.linspace(15, -15, 16), np.zeros(16), 1808, 0.014, (1.3, 2.1)),
}


class Sweep(NamedTuple):
    """Rays, beam by beam from the top, and in each beam column by column."""

    column_times: np.ndarray
    origins: np.ndarray
    directions: np.ndarray


class Sensor:
    """One unit, with its own small errors of calibration. It spins clockwise, and faces forward at mid-sweep."""

    def __init__(self, spec: DriveSpec) -> None:
        rng = spec.random("sensor")
        model = _MODELS[spec.beams]
        self.height_m = rng.uniform(*model.mounting_heights_m)
        self.columns = spec.columns or model.columns
        self._noise_m = model.range_noise_m * rng.uniform(0.7, 1.4)
        self._elevations = np.radians(model.elevations_deg + rng.normal(0, 0.03, spec.beams))
        self._laser_heights = model.laser_heights_m
        self._range_bias_m = rng.normal(0, 0.008, spec.beams)
        self._gain = rng.uniform(0.75, 1.25, spec.beams)
        self._staggers = rng.uniform(-0.5, 0.5, spec.beams) * 2 * np.pi / self.columns
        # Our own vehicle hides the steepest rays, mostly ahead and behind.
        self._body_m = np.array([rng.uniform(1.6, 2.2), rng.uniform(1.5, 1.9), 0.8, rng.uniform(0.52, 0.7)])

    def column_times(self, rng: np.random.Generator) -> np.ndarray:
        """Seconds from mid-sweep. Firing is not locked to the spin, so the azimuths differ from sweep to sweep."""
        return (0.5 - (np.arange(self.columns) + rng.random()) / self.columns) * SWEEP_S

    def aim(self, column_times: np.ndarray, poses: np.ndarray) -> tuple[Sweep, np.ndarray]:
        """The rays from these (C, 4, 4) poses, and how far each can see."""
        origins, directions, limits = _aim(
            column_times, poses, self._elevations, self._laser_heights, self._staggers, self._body_m
        )
        return Sweep(column_times, origins, directions), limits

    def report(
        self, sweep: Sweep, hits: Hits, moving: np.ndarray, frames: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Points, times and labels. Each column's points are given in its own of the (C, 4, 4) `frames`."""
        calibration = (self._range_bias_m, self._gain, self._noise_m)
        return _report(*sweep, *hits, moving, frames, materials.PROPERTIES, *calibration, rng)


@kernel
def _aim(
    column_times: np.ndarray,
    poses: np.ndarray,
    elevations: np.ndarray,
    laser_heights: np.ndarray,
    staggers: np.ndarray,
    body: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    columns = len(column_times)
    origins = np.empty((len(elevations) * columns, 3), np.float32)
    directions = np.empty_like(origins)
    limits = np.full(len(origins), MAX_RANGE_M, np.float32)
    azimuths = -2 * np.pi * column_times / SWEEP_S
    cosines, sines = np.cos(azimuths), np.sin(azimuths)
    behind, ahead, beside, below = body
    for beam in range(len(elevations)):
        level, z = np.cos(elevations[beam]), np.sin(elevations[beam])
        cos, sin = level * np.cos(staggers[beam]), level * np.sin(staggers[beam])
        to_body = (below + laser_heights[beam]) / max(-z, 1e-6)
        for column in range(columns):
            ray, pose = beam * columns + column, poses[column]
            x, y = cos * cosines[column] - sin * sines[column], sin * cosines[column] + cos * sines[column]
            for axis in range(3):
                origins[ray, axis] = pose[axis, 3] + pose[axis, 2] * laser_heights[beam]
                directions[ray, axis] = pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2] * z
            if -behind < x * to_body < ahead and abs(y * to_body) < beside:
                limits[ray] = 0.01
    return origins, directions, limits


@kernel
def _report(
    column_times: np.ndarray,
    origins: np.ndarray,
    directions: np.ndarray,
    distances: np.ndarray,
    hit_materials: np.ndarray,
    normals: np.ndarray,
    moving: np.ndarray,
    frames: np.ndarray,
    properties: np.ndarray,
    range_bias_m: np.ndarray,
    gain: np.ndarray,
    noise_m: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points = np.empty((len(origins), 4), np.float32)
    times = np.empty(len(origins), np.float32)
    labels = np.empty(len(origins), np.uint16)
    columns, count = len(column_times), 0
    for beam in range(len(gain)):
        for column in range(columns):
            ray = beam * columns + column
            material, distance = hit_materials[ray], float(distances[ray])
            if material < 0 or distance < _MIN_RANGE_M:
                continue
            ux, uy, uz = directions[ray, 0], directions[ray, 1], directions[ray, 2]
            nx, ny, nz = normals[ray, 0], normals[ray, 1], normals[ray, 2]
            facing = abs(ux * nx + uy * ny + uz * nz) / np.sqrt(nx * nx + ny * ny + nz * nz + 1e-30)
            reflectance = properties[material, materials.REFLECTANCE] * gain[beam]
            # The echo weakens with distance and at a grazing angle: asphalt fades out at about 50 m.
            faintness = distance * distance / (60000 * reflectance * np.sqrt(facing) + 1e-6)
            kept = (1 - properties[material, materials.LOST]) / (1 + faintness**4)
            luck = rng.random()
            if luck >= kept:
                continue
            label = properties[material, materials.MOVING_LABEL if moving[ray] else materials.LABEL]
            if luck < kept * properties[material, materials.MIRRORED]:
                distance += rng.uniform(1, 12)
                label, reflectance = materials.OUTLIER_LABEL, 0.0
            if properties[material, materials.DEPTH_M] > 0:
                distance += properties[material, materials.DEPTH_M] * rng.standard_exponential()
            if properties[material, materials.GROWTH_M] > 0:
                early = properties[material, materials.GROWTH_M] * rng.standard_exponential() / max(facing, 0.08)
                distance -= min(early, 0.3 * distance)
            smear_m = min(0.00012 * distance / (facing + 1e-3), 0.05)  # A grazing beam lights a long patch.
            distance += range_bias_m[beam] + (noise_m * (1 + distance / 60) + smear_m) * rng.standard_normal()

            frame = frames[column]
            x = origins[ray, 0] + distance * ux - frame[0, 3]
            y = origins[ray, 1] + distance * uy - frame[1, 3]
            z = origins[ray, 2] + distance * uz - frame[2, 3]
            for axis in range(3):
                points[count, axis] = frame[0, axis] * x + frame[1, axis] * y + frame[2, axis] * z
            points[count, 3] = min(reflectance * (0.7 + 0.6 * luck / kept), 0.99)
            times[count], labels[count] = column_times[column], label
            count += 1
    return points[:count].copy(), times[:count].copy(), labels[:count].copy()
