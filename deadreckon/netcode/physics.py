"""Doom's movement model as a compensator: infer the player's input from its last positions, and hold it."""

import numpy as np

from deadreckon.netcode.movement import (
    FRICTION,
    MAX_THRUST,
    TICS_PER_SECOND,
    facing,
    next_step,
    roll_out,
    to_complex,
    wrap_degrees,
)
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.window import Window


class Physics(Predictor):
    history = 3

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        step, push = infer_step_and_thrust(window)
        tics = np.where(window.count > 1, -window.time[:, -2] * TICS_PER_SECOND, 1)
        turn = np.nan_to_num(wrap_degrees(window.yaw[:, -1] - window.yaw[:, -2]) / tics)
        return window.moved_by(hold_input(step, push, turn, horizon))


def infer_step_and_thrust(window: Window) -> tuple[np.ndarray, np.ndarray]:
    """The last tic's displacement and the steady thrust that explain the last three updates, however spaced."""
    early, late = np.diff(to_complex(window.position[:, -3:])).T
    early_tics, late_tics = np.maximum(np.diff(window.time[:, -3:]).T * TICS_PER_SECOND, 1e-6)
    # Each step is the thrust's terminal step plus an excess that friction wears away.
    carried = FRICTION**early_tics * _coasting(late_tics) / _coasting(early_tics)
    terminal = (late - carried * early) / (late_tics - carried * early_tics)
    # A thrust that no key gives was a wall or a blow. It says nothing of the input, so the speed is kept.
    by_keys = (window.count > 2) & (np.abs(terminal) * (1 - FRICTION) <= 1.05 * MAX_THRUST)
    terminal = np.where(by_keys, terminal, late / late_tics)
    excess = (late - terminal * late_tics) / _coasting(late_tics)
    return terminal + excess * FRICTION**late_tics, terminal * (1 - FRICTION)


def hold_input(step: np.ndarray, push: np.ndarray, turn: np.ndarray | float, horizon: np.ndarray) -> np.ndarray:
    """(B,) displacement of players who go on with thrust `push`, turning it by `turn` degrees a tic."""
    rotation = facing(turn)

    def advance() -> np.ndarray:
        nonlocal step, push
        push = push * rotation
        step = next_step(step, push)
        return step

    return roll_out(advance, horizon)


def _coasting(tics: np.ndarray) -> np.ndarray:
    """How far friction lets a step of 1 carry a player in that many more tics."""
    return FRICTION * (1 - FRICTION**tics) / (1 - FRICTION)
