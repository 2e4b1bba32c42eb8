"""A player in the arena. The server and each client step it with this one rule, so that they agree."""

from typing import NamedTuple, Self

import numpy as np

from deadreckon.netcode.arena import HALF_WIDTH
from deadreckon.netcode.hits import DOOM_HIT_RADIUS
from deadreckon.netcode.movement import FRICTION, MAX_THRUST, TICS_PER_SECOND, next_step, thrust

REACH = HALF_WIDTH - DOOM_HIT_RADIUS - 2
"""How far along either axis a player's centre gets from the middle. The engine places nobody against a wall."""
_CORNERS = (REACH + 1) * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
WALLS = np.hstack([_CORNERS, np.roll(_CORNERS, -1, axis=0)])
MAX_SPEED = MAX_THRUST / (1 - FRICTION) * TICS_PER_SECOND
RELOAD_TICS = 7
_STOP_STEP = 1 / 16
"""Doom stops a player who presses nothing once its step is under this along both axes."""


class Body(NamedTuple):
    position: complex
    yaw: float
    step: complex = 0j
    """The last tic's displacement."""

    @property
    def pose(self) -> np.ndarray:
        return np.array([self.position.real, self.position.imag, self.yaw])

    def after(self, forward: float, side: float, yaw: float) -> Self:
        """A tic later. A wall takes away the part of the step that goes into it."""
        if not (forward or side) and max(abs(self.step.real), abs(self.step.imag)) < _STOP_STEP:
            return type(self)(self.position, yaw)
        wish = self.position + next_step(np.asarray(self.step), thrust(np.array([forward, side]), np.asarray(yaw)))
        position = inside(complex(wish))
        return type(self)(position, yaw, position - self.position)


SPAWNS = (Body(-5 + 5j, 0.0), Body(445 + 5j, 180.0))
"""The host's and the opponent's. Off multiples of 128, where the engine's shots go astray."""


def inside(position: complex) -> complex:
    return complex(min(max(position.real, -REACH), REACH), min(max(position.imag, -REACH), REACH))
