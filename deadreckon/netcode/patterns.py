"""The opponent's three patterns, as key presses. Every episode is drawn anew, so none can be memorised."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from deadreckon.netcode.movement import (
    FRICTION,
    RUN_FORWARD,
    RUN_SIDE,
    THRUST_PER_KEY_UNIT,
    TICS_PER_SECOND,
    WALK_FORWARD,
    WALK_SIDE,
    facing,
    follow_keys,
)

RUN_UP_TICS = 50
"""Played before the recording starts, so that it finds the opponent at speed."""
WARM_UP_S = 0.25
"""Not scored: an episode starts in mid-run, where one update cannot tell any method the speed."""
REVERSAL_S, CIRCLE_RADIUS, DISTANCE = (0.5, 2.0), (100, 200), (300, 600)
IN_VIEW_DEG, NEAREST_IN_VIEW = 42, 150


@dataclass(frozen=True, eq=False)
class Script:
    shooter: np.ndarray
    """x, y and yaw."""
    start: np.ndarray
    """The opponent's."""
    keys: np.ndarray
    """(RUN_UP_TICS + tics, 3) forward, side and turn."""


def _reversing(tics: int, every: float, rng: np.random.Generator) -> np.ndarray:
    """±1, changing every `every` tics, from a random phase."""
    return 1 - 2 * (np.floor(np.arange(tics) / every + rng.uniform(0, 2)) % 2)


def _left_right(tics: int, forward: int, side: int, rng: np.random.Generator) -> np.ndarray:
    keys = np.zeros((tics, 3))
    keys[:, 1] = side * _reversing(tics, rng.uniform(*REVERSAL_S) * TICS_PER_SECOND, rng)
    return keys


def _zigzag(tics: int, forward: int, side: int, rng: np.random.Generator) -> np.ndarray:
    """Diagonals: across the view and back, while tacking to and from the shooter at a quicker beat."""
    tack, crossing = np.sort(rng.uniform(*REVERSAL_S, size=2)) * TICS_PER_SECOND
    return np.column_stack(
        [forward * _reversing(tics, tack, rng), side * _reversing(tics, crossing, rng), np.zeros(tics)]
    )


def _circle(tics: int, forward: int, side: int, rng: np.random.Generator) -> np.ndarray:
    def radius(turn: float) -> float:
        step = forward * THRUST_PER_KEY_UNIT / abs(1 - FRICTION * np.exp(-1j * turn))
        return step / (2 * np.sin(turn / 2))

    wanted = rng.uniform(*CIRCLE_RADIUS)
    turn = np.degrees(brentq(lambda turn: radius(turn) - wanted, 1e-3, 1))
    return np.tile([forward, 0, turn * rng.choice([-1, 1])], (tics, 1))


PATTERNS: dict[str, Callable[[int, int, int, np.random.Generator], np.ndarray]] = {
    "left_right": _left_right,
    "circle": _circle,
    "zigzag": _zigzag,
}


def draw_script(pattern: str, tics: int, rng: np.random.Generator) -> Script:
    """An episode whose path is centred 300–600 units before the shooter and never leaves its view."""
    shooter = np.array([*rng.uniform(-100, 100, size=2), rng.uniform(0, 360)])
    while True:
        speeds = (RUN_FORWARD, RUN_SIDE) if rng.random() < 0.5 else (WALK_FORWARD, WALK_SIDE)
        keys = PATTERNS[pattern](RUN_UP_TICS + tics, *speeds, rng)
        # In the shooter's frame, with x ahead. The opponent faces it, except where it turns all the while.
        yaw = rng.uniform(0, 360) if keys[0, 2] else 180.0
        path = follow_keys(keys, yaw)[0]
        shown = path[RUN_UP_TICS:]
        middle = complex(shown.real.min() + shown.real.max(), shown.imag.min() + shown.imag.max()) / 2
        starts = rng.uniform(*DISTANCE, size=32) * facing(rng.uniform(-15, 15, size=32)) - middle
        seen = starts[:, None] + shown
        fits = ((np.abs(np.angle(seen, deg=True)) < IN_VIEW_DEG) & (np.abs(seen) > NEAREST_IN_VIEW)).all(axis=1)
        fits &= np.abs(starts[:, None] + np.append(path, 0)).max(axis=1) < 1100  # Clear of the arena's walls.
        if fits.any():
            start = complex(*shooter[:2]) + starts[fits.argmax()] * facing(shooter[2])
            return Script(shooter, np.array([start.real, start.imag, (shooter[2] + yaw) % 360]), keys)
