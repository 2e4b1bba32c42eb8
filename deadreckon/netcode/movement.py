"""Doom's movement on open floor. Points and vectors in the plane are complex numbers, x + iy, in map units."""

from collections.abc import Callable

import numpy as np

TICS_PER_SECOND = 35
FRICTION = 0.90625
THRUST_PER_KEY_UNIT = 1 / 32
WALK_FORWARD, RUN_FORWARD, WALK_SIDE, RUN_SIDE = 25, 50, 24, 40
RUNNING_SPEED = RUN_FORWARD * THRUST_PER_KEY_UNIT / (1 - FRICTION) * TICS_PER_SECOND
"""Map units a second."""
MAX_THRUST = abs(RUN_FORWARD + RUN_FORWARD * 1j) * THRUST_PER_KEY_UNIT


def to_complex(points: np.ndarray) -> np.ndarray:
    """(..., 2+) → (...), dropping the height."""
    return points[..., 0] + 1j * points[..., 1]


def to_points(plane: np.ndarray) -> np.ndarray:
    """(...) → (..., 2)."""
    return np.stack([plane.real, plane.imag], axis=-1)


def facing(yaw: np.ndarray | float) -> np.ndarray:
    """The unit vector of a yaw in degrees, counter-clockwise from x."""
    return np.exp(1j * np.radians(yaw))


def wrap_degrees(angle: np.ndarray) -> np.ndarray:
    return (angle + 180) % 360 - 180


def thrust(keys: np.ndarray, yaw: np.ndarray) -> np.ndarray:
    """What (..., 3) forward, side (positive to the right) and turn add to the velocity, at the yaw after the turn."""
    return (keys[..., 0] - 1j * keys[..., 1]) * THRUST_PER_KEY_UNIT * facing(yaw)


def next_step(step: np.ndarray, push: np.ndarray) -> np.ndarray:
    """The displacement in a tic with thrust `push`, after a tic whose displacement was `step`."""
    return FRICTION * step + push


def follow_keys(keys: np.ndarray, yaw: float) -> tuple[np.ndarray, np.ndarray]:
    """Position and yaw after each of (T, 3) keys, for a player who starts at rest at the origin."""
    yaws = yaw + np.cumsum(keys[:, 2])
    steps = thrust(keys, yaws)
    for tic in range(1, len(steps)):
        steps[tic] = next_step(steps[tic - 1], steps[tic])
    return np.cumsum(steps), yaws


def roll_out(advance: Callable[[], np.ndarray], horizon: np.ndarray) -> np.ndarray:
    """(B,) displacement after `horizon` seconds. `advance` gives each next tic's step; the last may count in part."""
    tics = horizon * TICS_PER_SECOND
    moved = np.zeros(len(tics), dtype=complex)
    for done in range(int(np.ceil(tics.max(initial=0) - 1e-9))):
        moved += advance() * np.minimum(np.maximum(tics - done, 0), 1)
    return moved
