"""Vehicles and people on the move, and the rays that they stop."""

import functools
from typing import NamedTuple

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.simulator.motion import Motion
from deadreckon.lidar.simulator.noise import wander
from deadreckon.lidar.simulator.raycast import Hits, Target
from deadreckon.lidar.simulator.road import LEFT, RIGHT, Road
from deadreckon.lidar.simulator.sensor import MAX_RANGE_M, Sweep
from deadreckon.lidar.simulator.shapes import SHAPES, USUAL_SIZE_M
from deadreckon.lidar.simulator.spec import SWEEP_S, DriveSpec

_KINDS = list(USUAL_SIZE_M)
_VEHICLES = {"town": [8, 9, 2, 1, 0, 0], "country": [7, 8, 2, 3, 0, 0], "highway": [6, 7, 2, 4, 0, 0]}
_PEOPLE, _CYCLISTS = [0, 0, 0, 0, 1, 0], [0, 0, 0, 0, 0, 1]
_USUAL_GAP_M = {"town": 90.0, "country": 170.0, "highway": 75.0}


class _Queue(NamedTuple):
    """Movers that keep their distances, and so never run into each other."""

    across: float
    lift: float
    backwards: bool
    progress: np.ndarray
    """How far along the road the queue is, at each of the motion's times."""
    offsets: np.ndarray
    kinds: np.ndarray
    sizes: np.ndarray


class Traffic:
    def __init__(self, spec: DriveSpec, road: Road, motion: Motion) -> None:
        self._road, self._motion = road, motion
        self._rng = rng = spec.random("traffic")
        self._queues: list[_Queue] = []
        if spec.traffic == 0:
            return
        times, ours = motion.times, motion.along
        mix, gap_m = _VEHICLES[spec.scene], _USUAL_GAP_M[spec.scene] / spec.traffic**1.4
        headway = 5 + 0.6 * np.gradient(ours, SWEEP_S)
        for sign in (1, -1):
            slack = min(gap_m / 3, 20) * np.logaddexp(0, 1.5 * wander(rng, times, 12))
            self._add(0, ours + sign * (headway + slack), mix, gap_m, only_on=sign)
        for across in road.lanes_beside:
            faster = np.sign(across) * rng.uniform(0.02, 0.25)
            self._add(across, ours * (1 + faster) + 4 * wander(rng, times, 8), mix, gap_m)
        for across in road.lanes_against:
            speed = road.cruise_mps.mean() * rng.uniform(0.7, 1.1)
            self._add(across, -speed * times, mix, gap_m, backwards=True)
        if spec.scene == "town":
            for side, sign in ((RIGHT, -1), (LEFT, 1)):
                edge = road.edge_m[side]
                self._add(sign * (edge + 0.3), -sign * 4.5 * times, _CYCLISTS, 400 / spec.traffic, sign > 0, lift=0.1)
                for way in (1, -1):
                    walk = way * rng.uniform(1.1, 1.6) * times
                    self._add(sign * (edge + 1 + 0.3 * way), walk, _PEOPLE, 130 / spec.traffic, way < 0, lift=0.1)

    def _add(
        self,
        across: float,
        progress: np.ndarray,
        mix: list[int],
        gap_m: float,
        backwards: bool = False,
        lift: float = 0.0,
        only_on: int = 0,
    ) -> None:
        """Fill a lane wherever we shall pass, or, with `only_on`, just ahead of `progress` (1) or behind it (-1)."""
        rng = self._rng
        relative = self._motion.along - progress
        span = 400 if only_on else np.ptp(relative) + 400
        count = int(2 * span / (gap_m + 3)) + 5
        kinds = rng.choice(len(_KINDS), count, p=np.array(mix) / sum(mix))
        sizes = np.array(list(USUAL_SIZE_M.values()))[kinds] * rng.uniform(0.9, 1.08, (count, 3))
        sizes[:, 0] *= np.where(kinds == _KINDS.index("truck"), rng.uniform(0.65, 1.4, count), 1)
        middles = np.cumsum(sizes[:, 0] + 2.5 + rng.exponential(gap_m, count)) - sizes[:, 0] / 2 - 2.5
        offsets = only_on * middles if only_on else relative.min() - 200 + middles
        self._queues.append(_Queue(across, lift, backwards, progress, offsets, kinds, sizes))

    def intercept(self, time: float, origin: np.ndarray, sweep: Sweep, hits: Hits) -> np.ndarray:
        """Shorten the `hits` that meet a mover where it is at the ray's own instant; (R,) whether each hit moves."""
        moving = np.zeros(len(hits.distance), bool)
        if not self._queues:
            return moving
        states, sizes, kinds = self._movers(time)
        states[..., :3] -= origin
        speeds = np.linalg.norm(states[:, 1, :2] - states[:, 0, :2], axis=1) / SWEEP_S
        for kind in np.unique(kinds):
            movers = np.flatnonzero(kinds == kind)
            rays, owners, local = _rays_in_unit_frames(states[movers], sizes[movers], *sweep, hits.distance)
            if len(rays):
                found = _unit_target(_KINDS[kind]).cast(local[0].copy(), local[1].copy(), hits.distance[rays])
                met = np.flatnonzero(found.material >= 0)
                met = met[np.argsort(found.distance[met], kind="stable")]
                met = met[np.unique(rays[met], return_index=True)[1]]
                rays, owners = rays[met], movers[owners[met]]
                hits.distance[rays], hits.material[rays] = found.distance[met], found.material[met]
                x, y, z = (found.normal[met] / sizes[owners]).T
                cos, sin = np.cos(states[owners, 0, 3]), np.sin(states[owners, 0, 3])
                hits.normal[rays] = np.column_stack([cos * x - sin * y, sin * x + cos * y, z])
                moving[rays] = speeds[owners] > 0.1
        return moving

    def _movers(self, time: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of those near us: x, y, z, yaw and climb at the sweep's start and end (K, 2, 5); sizes (K, 3); kinds (K,)."""
        road, times = self._road, self._motion.times
        ours = np.interp(time, times, self._motion.along)
        found = []
        for queue in self._queues:
            along = queue.offsets[:, None] + np.interp([time - SWEEP_S / 2, time + SWEEP_S / 2], times, queue.progress)
            near = np.abs(along[:, 0] - ours) < 1.5 * MAX_RANGE_M
            placing = np.tile([queue.across, queue.lift, queue.backwards], (near.sum(), 1))
            found.append((along[near], placing, queue.sizes[near], queue.kinds[near]))
        along, placing, sizes, kinds = map(np.concatenate, zip(*found, strict=True))
        across, lift, backwards = placing.T[..., None]
        ahead = (1 - 2 * backwards) * 1.5
        height = road.surface(along, across) + lift
        climb = (road.surface(along + ahead, across) - road.surface(along - ahead, across)) / 3
        yaw = road.sample(road.heading, along) + np.pi * backwards
        return np.dstack([road.locate(along, across), height, yaw, climb]), sizes, kinds


@functools.cache
def _unit_target(kind: str) -> Target:
    return Target(SHAPES[kind])


@kernel
def _rays_in_unit_frames(
    states: np.ndarray,
    sizes: np.ndarray,
    column_times: np.ndarray,
    origins: np.ndarray,
    directions: np.ndarray,
    limits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rays that pass near a mover, that mover, and their (2, n, 3) origins and directions in its unit shape."""
    columns = len(column_times)
    beams = len(origins) // columns
    rays, owners, local = [], [], []
    for mover in range(len(states)):
        start, change = states[mover, 0], states[mover, 1] - states[mover, 0]
        length, width, height = sizes[mover]
        radius = np.hypot(length, width) / 2
        for column in range(columns):
            share = column_times[column] / SWEEP_S + 0.5
            x, y = start[0] + share * change[0], start[1] + share * change[1]
            middle = beams // 2 * columns + column
            dx, dy = x - origins[middle, 0], y - origins[middle, 1]
            forward = dx * directions[middle, 0] + dy * directions[middle, 1]
            sideways = dx * directions[middle, 1] - dy * directions[middle, 0]
            # The sensor's tilt fans a column's beams out a little.
            if forward < -radius or abs(sideways) > radius + 0.04 * forward:
                continue
            z, yaw, climb = start[2] + share * change[2], start[3] + share * change[3], start[4]
            cos, sin = np.cos(yaw), np.sin(yaw)
            for ray in range(column, len(origins), columns):
                if limits[ray] < forward - radius:
                    continue
                ox, oy, oz = origins[ray, 0] - x, origins[ray, 1] - y, origins[ray, 2] - z
                ux, uy, uz = directions[ray]
                ox, oy, ux, uy = cos * ox + sin * oy, cos * oy - sin * ox, cos * ux + sin * uy, cos * uy - sin * ux
                rays.append(ray)
                owners.append(mover)
                oz, uz = oz - climb * ox, uz - climb * ux
                local.append((ox / length, oy / width, oz / height, ux / length, uy / width, uz / height))
    packed = np.empty((2, len(rays), 3), np.float32)
    for index, values in enumerate(local):
        for axis in range(6):
            packed[axis // 3, index, axis % 3] = values[axis]
    return np.array(rays), np.array(owners), packed
