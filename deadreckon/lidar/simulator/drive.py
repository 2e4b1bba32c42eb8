"""A simulated drive: its poses, and its scans on demand."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from deadreckon.lidar.simulator.motion import Motion
from deadreckon.lidar.simulator.road import Road
from deadreckon.lidar.simulator.sensor import Sensor
from deadreckon.lidar.simulator.spec import SWEEP_S, DriveSpec
from deadreckon.lidar.simulator.traffic import Traffic
from deadreckon.lidar.simulator.world import World


class SimulatedScan(NamedTuple):
    points: np.ndarray
    """(M, 4) float32: x forward, y left and z up in metres, and reflectance from 0 to 1."""
    point_times: np.ndarray
    """(M,) seconds from mid-sweep."""
    labels: np.ndarray
    """(M,) SemanticKITTI classes."""


class Drive:
    """The same spec gives the same scans, in whatever order they are asked for; in turn is fastest."""

    def __init__(self, spec: DriveSpec) -> None:
        self.spec = spec
        self._sensor = Sensor(spec)
        self._road = Road(spec)
        self._motion = Motion(spec, self._road, self._sensor.height_m)
        self._traffic = Traffic(spec, self._road, self._motion)
        self.times = np.arange(spec.scans) * SWEEP_S
        poses = self._poses(self.times)
        self.world_from_sensor = np.linalg.inv(poses[0]) @ poses
        """(N, 4, 4) at mid-sweep. The world's frame is the first scan's."""

    def __len__(self) -> int:
        return self.spec.scans

    def __reduce__(self) -> tuple[type, tuple[DriveSpec]]:
        return Drive, (self.spec,)  # Embree's scenes cannot travel to a worker, and need not.

    @cached_property
    def _world(self) -> World:
        return World(self.spec, self._road)

    def scan(self, index: int) -> SimulatedScan:
        index = range(len(self))[index]
        time, rng = self.times[index], self.spec.random("scan", index)
        target, origin = self._world.around(float(np.interp(time, self._motion.times, self._motion.along)))
        column_times = self._sensor.column_times(rng)
        poses = self._poses(time + np.append(column_times, 0))
        poses[:, :3, 3] -= origin
        poses, mid_sweep = poses[:-1], poses[-1:]
        sweep, limits = self._sensor.aim(column_times, poses)
        hits = target.cast(sweep.origins, sweep.directions, limits)
        moving = self._traffic.intercept(time, origin, sweep, hits)
        frames = mid_sweep.repeat(len(poses), axis=0) if self.spec.deskewed else poses
        return SimulatedScan(*self._sensor.report(sweep, hits, moving, frames, rng))

    def _poses(self, times: np.ndarray) -> np.ndarray:
        state = self._motion.pose(times)
        poses = np.tile(np.eye(4), (len(times), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_euler("xyz", state[:, 3:]).as_matrix(), state[:, :3]
        return poses
