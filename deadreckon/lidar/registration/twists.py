"""Steady rigid motion. A twist is (6,): a rotation vector in radians, then the path in metres, in the moving frame."""

import math

import numpy as np

from deadreckon.jit import kernel


@kernel
def advance(world_from_start: np.ndarray, twist: np.ndarray) -> np.ndarray:
    """The (4, 4) pose that `twist` leads to: `world_from_start @ exp(twist)`."""
    x, y, z = twist[0], twist[1], twist[2]
    angle = max(math.sqrt(x * x + y * y + z * z), 1e-4)
    a = math.sin(angle) / angle
    b = 2 * (math.sin(angle / 2) / angle) ** 2
    c = (1 - a) / angle**2
    pose = world_from_start.copy()
    for row in range(3):
        # Rodrigues' formula, a row at a time: the row, and the row crossed once and twice with the rotation vector.
        u, v, w = pose[row, 0], pose[row, 1], pose[row, 2]
        once = (v * z - w * y, w * x - u * z, u * y - v * x)
        twice = (once[1] * z - once[2] * y, once[2] * x - once[0] * z, once[0] * y - once[1] * x)
        for k in range(3):
            pose[row, 3] += (pose[row, k] + b * once[k] + c * twice[k]) * twist[3 + k]
            pose[row, k] += a * once[k] + b * twice[k]
    return pose


@kernel
def twist_between(world_from_start: np.ndarray, world_from_end: np.ndarray) -> np.ndarray:
    """The inverse of `advance`, for turns under 180°."""
    motion = np.zeros((3, 4))
    for row in range(3):
        for k in range(3):
            for col in range(3):
                motion[row, col] += world_from_start[k, row] * world_from_end[k, col]
            motion[row, 3] += world_from_start[k, row] * (world_from_end[k, 3] - world_from_start[k, 3])
    x, y, z = motion[2, 1] - motion[1, 2], motion[0, 2] - motion[2, 0], motion[1, 0] - motion[0, 1]
    sine = max(math.sqrt(x * x + y * y + z * z) / 2, 1e-12)
    angle = math.atan2(sine, (motion[0, 0] + motion[1, 1] + motion[2, 2] - 1) / 2)
    scale = angle / (2 * sine)
    x, y, z = x * scale, y * scale, z * scale
    c = (1 - angle / 2 / math.tan(angle / 2)) / angle**2 if angle > 1e-4 else 1 / 12
    u, v, w = motion[0, 3], motion[1, 3], motion[2, 3]
    once = (y * w - z * v, z * u - x * w, x * v - y * u)
    twice = (y * once[2] - z * once[1], z * once[0] - x * once[2], x * once[1] - y * once[0])
    twist = np.empty(6)
    twist[0], twist[1], twist[2] = x, y, z
    for k in range(3):
        twist[3 + k] = motion[k, 3] - once[k] / 2 + c * twice[k]
    return twist


@kernel
def carry(points: np.ndarray, shares: np.ndarray, twist: np.ndarray) -> np.ndarray:
    """Each of (N, 3) points moved by its (N,) share of `twist`: `exp(share * twist) @ point`, to third order."""
    f = np.float32  # With flat coordinates, it lets the loop vectorise.
    xyz, moved = np.ascontiguousarray(points).reshape(-1), np.empty(points.size, points.dtype)
    a, b, c, u, v, w = f(twist[0]), f(twist[1]), f(twist[2]), f(twist[3]), f(twist[4]), f(twist[5])
    for i in range(len(points)):
        x, y, z, share = xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2], shares[i]
        half, third = share * f(1 / 2), share * f(1 / 3)
        dx, dy, dz = share * (b * z - c * y + u), share * (c * x - a * z + v), share * (a * y - b * x + w)
        ex, ey, ez = half * (b * dz - c * dy), half * (c * dx - a * dz), half * (a * dy - b * dx)
        moved[3 * i] = x + dx + ex + third * (b * ez - c * ey)
        moved[3 * i + 1] = y + dy + ey + third * (c * ex - a * ez)
        moved[3 * i + 2] = z + dz + ez + third * (a * ey - b * ex)
    return moved.reshape(-1, 3)
