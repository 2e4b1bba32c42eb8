"""Worlds of upright boxes and a ray-caster for them, which shares no code with the library."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from deadreckon import Odometry

FAR = 1e4


def box(x, y, z):
    """From a (low, high) pair for each axis."""
    return np.array([x, y, z], float).T


GROUND = box((-FAR, FAR), (-FAR, FAR), (-3, -1.7))


def street(length_m=200, seed=0):
    rng = np.random.default_rng(seed)
    boxes = [GROUND]
    for side in (-1, 1):
        x = -60.0
        while x < length_m:
            width, near = rng.uniform(6, 16), rng.uniform(8, 15)
            boxes.append(box((x, x + width), sorted((side * near, side * (near + 10))), (-2, rng.uniform(3, 12))))
            x += width + rng.uniform(4, 12)
    return np.array(boxes)


def shell(x, y, z):
    """Six walls around a space."""
    walls = np.tile(box(x, y, z), (3, 2, 1, 1))
    for axis, (low, high) in enumerate((x, y, z)):
        walls[axis, :, :, axis] = (low - 1, low), (high, high + 1)
    return walls.reshape(6, 2, 3)


def room(scale=1.0):
    """5 m by 4 m, with a cupboard and a table."""
    furniture = [box((1.9, 2.6), (-1.8, -0.6), (-1, 0.9)), box((-2.4, -1.5), (1.2, 2.2), (-1, -0.25))]
    return scale * np.array([*shell((-2.4, 2.6), (-1.8, 2.2), (-1, 1.5)), *furniture])


def tunnel(start_m=-FAR):
    outline = [((-6, -4.5), (-2, 5)), ((4, 6), (-2, 5)), ((-6, 6), (3.5, 5))]
    return np.array([GROUND, *(box((start_m, FAR), y, z) for y, z in outline)])


def path(x=0, y=0, z=0, roll=0, pitch=0, yaw=0):
    """Numbers or functions of time → a function from (N,) times to (N, 4, 4) poses."""

    def poses(times):
        state = np.column_stack([v(times) if callable(v) else v + 0 * times for v in (x, y, z, roll, pitch, yaw)])
        result = np.tile(np.eye(4), (len(times), 1, 1))
        result[:, :3, :3], result[:, :3, 3] = Rotation.from_euler("xyz", state[:, 3:]).as_matrix(), state[:, :3]
        return result

    return poses


@dataclass
class Recording:
    times: np.ndarray
    points: list
    point_times: list
    truth: np.ndarray

    def track(self, method="map", sensor=None):
        odometry = Odometry(method, sensor)
        scans = zip(self.points, self.times, self.point_times, strict=True)
        poses, statuses = zip(*((odometry.step(*scan), odometry.status) for scan in scans), strict=True)
        return Track(np.array(poses), list(statuses), self.truth)


@dataclass
class Track:
    poses: np.ndarray
    statuses: list
    truth: np.ndarray

    @property
    def error_m(self):
        return np.linalg.norm(self.poses[:, :3, 3] - self.truth[:, :3, 3], axis=1).max()

    @property
    def error_deg(self):
        turns = Rotation.from_matrix(self.poses[:, :3, :3].mT @ self.truth[:, :3, :3])
        return np.degrees(turns.magnitude().max())


def record(world, poses_at, times, beams=32, columns=600, elevation_deg=(-22, 10), noise_m=0.015, sweep_s=0.1):
    """The sensor spins clockwise from straight behind. `world` is (K, 2, 3) boxes, or a function of time for them."""
    rng = np.random.default_rng(0)
    times = np.arange(times) / 10 if isinstance(times, int) else np.asarray(times)
    truth = poses_at(times)
    recording = Recording(times, [], [], np.linalg.inv(truth[0]) @ truth)
    elevation = np.radians(np.linspace(*elevation_deg, beams))[:, None]
    for time in times:
        phase = (np.arange(columns) + rng.random()) / columns - 0.5
        across = np.cos(elevation) * np.exp(-2j * np.pi * phase)
        rays = np.stack(np.broadcast_arrays(across.real, across.imag, np.sin(elevation)), axis=-1)
        poses = poses_at(time + phase * sweep_s)
        directions = np.einsum("cij,bcj->ibc", poses[:, :3, :3], rays, order="C")
        ranges = _cast(world(time) if callable(world) else world, poses[:, :3, 3].T[:, None], directions)
        ranges += rng.normal(0, noise_m, ranges.shape)
        hit = ranges < 100
        recording.points.append((rays[hit] * ranges[hit, None]).astype(np.float32))
        recording.point_times.append(np.broadcast_to(phase * sweep_s, hit.shape)[hit])
    return recording


def _cast(boxes, origins, directions):
    inverse, origins = (1 / (directions + 1e-12)).astype(np.float32), origins.astype(np.float32)
    ranges = np.full(directions.shape[1:], np.inf, np.float32)
    for corners in boxes.astype(np.float32):
        low, high = (corners[:, :, None, None] - origins) * inverse
        enter, leave = np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)
        np.minimum(ranges, enter, out=ranges, where=(enter > 0) & (enter < leave))
    return ranges
