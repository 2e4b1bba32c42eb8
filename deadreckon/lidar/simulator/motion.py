"""How our vehicle drives down the road, and how its body sways."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from deadreckon.lidar.simulator.noise import wander
from deadreckon.lidar.simulator.road import Road
from deadreckon.lidar.simulator.spec import SWEEP_S, DriveSpec

_SPARE_STEPS = 30  # Driven before the first scan and after the last, so that filters have settled.
_SMOOTHING_STEPS = 8
_BRAKING_MPS2 = 1.5
_STOP_EVERY_M = {"town": 600.0, "country": 4000.0, "highway": np.inf}
_SENSOR_AHEAD_OF_AXLE_M = 0.8


class Motion:
    """`pose(t)` is the sensor's (..., 6) x, y, z, roll, pitch and yaw in the world, at any time."""

    def __init__(self, spec: DriveSpec, road: Road, sensor_height_m: float) -> None:
        rng = spec.random("motion")
        self.times = np.arange(-_SPARE_STEPS, spec.scans + _SPARE_STEPS) * SWEEP_S
        speed = _speeds(spec, road, rng)
        along = np.cumsum(speed - np.diff(speed, prepend=speed[0]) / 2) * SWEEP_S
        self.along = along = along - along[_SPARE_STEPS] + road.start_m

        weave = 0.15 * wander(rng, road.along, 25 + 2 * road.cruise_mps[0])
        track = CubicSpline(
            road.along, np.column_stack([road.locate(road.along, weave), road.surface(road.along, weave)])
        )
        axle, tangent = track(along), track(along, 1)
        yaw = np.unwrap(np.arctan2(tangent[:, 1], tangent[:, 0]))
        climb = (track(along + 2.7)[:, 2] - axle[:, 2]) / 2.7
        lean = (road.surface(along, np.array(0.8)) - road.surface(along, np.array(-0.8))) / 1.6

        shake = rng.uniform(0.8, 1.9) * np.sqrt(np.minimum(speed, 10) / 10) * np.exp(0.4 * wander(rng, self.times, 3))
        roll = lean + 0.006 * speed**2 * road.sample(road.curvature, along) + 0.0022 * _sway(rng, shake, 1.1, 0.62)
        pitch = -climb - 0.004 * np.gradient(speed, SWEEP_S) + 0.0021 * _sway(rng, shake, 1.5, 0.75)
        ahead = _SENSOR_AHEAD_OF_AXLE_M - sensor_height_m * climb
        left = -0.7 * sensor_height_m * roll  # The body rolls about an axis above the road.
        position = axle + np.column_stack(
            [
                ahead * np.cos(yaw) - left * np.sin(yaw),
                ahead * np.sin(yaw) + left * np.cos(yaw),
                sensor_height_m + _SENSOR_AHEAD_OF_AXLE_M * climb + 0.005 * _sway(rng, shake, 1.2, 0.75),
            ]
        )
        mounting = np.radians(rng.normal(0, [0.6, 0.8, 0.5]))
        self.pose = CubicSpline(self.times, np.hstack([position, np.column_stack([roll, pitch, yaw]) + mounting]))


def _speeds(spec: DriveSpec, road: Road, rng: np.random.Generator) -> np.ndarray:
    """The speed at every step: as the road allows, with braking for bends and waiting at stops."""
    cornering = np.sqrt(rng.uniform(1.5, 3) / (np.abs(road.curvature) + 1e-6))
    wanted = road.cruise_mps
    if spec.start_speed_mps:
        wanted = wanted + (spec.start_speed_mps - wanted) * np.exp(-(((road.along - road.start_m) / 300) ** 2))
    limit = np.minimum(np.minimum(wanted, cornering), spec.top_speed_mps)
    stops = rng.random(len(limit)) < 1 / _STOP_EVERY_M[spec.scene]
    stops[: int(road.start_m + 2 + (spec.start_speed_mps or 0) ** 2 / _BRAKING_MPS2)] = False
    limit[stops] = 0
    run_up = 2 * _BRAKING_MPS2 * road.along
    limit = np.sqrt(np.maximum(np.minimum.accumulate((limit**2 + run_up)[::-1])[::-1] - run_up, 0))

    speed = limit[int(road.start_m) :][:30].min() if spec.start_speed_mps is None else spec.start_speed_mps
    # The first speed is held for as long as the smoothing reaches, so the first scan has exactly that speed.
    at = road.start_m + speed * _SMOOTHING_STEPS * SWEEP_S
    speeds = [speed]
    pull_mps2 = rng.uniform(0.9, 2.0)
    while len(speeds) < spec.scans + _SPARE_STEPS:
        if stops[int(at)]:
            speeds += [*np.arange(speed, 0, -_BRAKING_MPS2 * SWEEP_S), *[0.0] * int(rng.uniform(1, 6) / SWEEP_S)]
            at, speed = int(at) + 1, 0.0
        speed += min(max(limit[int(at)] - speed, -3 * SWEEP_S), pull_mps2 * SWEEP_S)
        at += speed * SWEEP_S
        speeds.append(speed)
    held = np.concatenate([np.full(_SPARE_STEPS + _SMOOTHING_STEPS, speeds[0]), speeds])
    return gaussian_filter1d(held, 3, mode="nearest", radius=_SMOOTHING_STEPS)[: spec.scans + 2 * _SPARE_STEPS]


def _sway(rng: np.random.Generator, shake: np.ndarray, frequency_hz: float, decay: float) -> np.ndarray:
    """A damped spring, driven by jolts of size `shake`; about as large as they are."""
    feedback = [1, -2 * decay * np.cos(2 * np.pi * frequency_hz * SWEEP_S), decay**2]
    return lfilter([0.45, 0.25], feedback, shake * rng.standard_normal(len(shake)))
