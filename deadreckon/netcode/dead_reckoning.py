"""Dead reckoning: the sender adds its motion to an update, and sends only when the receiver's picture has drifted."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from deadreckon.netcode.checks import check_number
from deadreckon.netcode.movement import to_complex, to_points
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.regression import fit_polynomial
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window


@dataclass
class DeadReckoning(Predictor):
    threshold: float = 4.0
    """The drift, in map units, at which the sender sends again."""
    heartbeat_ms: float = 200.0
    """It also sends after this long, so that a lost message is mended."""
    history = 2
    degree: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_number("threshold", self.threshold)
        check_number("heartbeat_ms", self.heartbeat_ms, 0, 10_000)

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        motion = self._motion_from_positions(window)
        if window.sent_motion is not None:
            motion = np.where(np.isnan(window.sent_motion), motion, window.sent_motion)
        return window.newest + self._displacement(motion, horizon)

    def send(self, tracks: Tracks, due: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        motion = self._motion_from_positions(
            Window.of_rows(tracks, tracks.rows_up_to(np.arange(len(tracks)), self.history))
        )
        chances = np.flatnonzero(due)
        following = self._following_messages(tracks, chances, motion).tolist()
        sent, chance = np.zeros_like(due), 0
        while chance < len(chances):
            sent[chances[chance]] = True
            chance = following[chance]
        return sent, motion

    def _following_messages(self, tracks: Tracks, chances: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """For each chance to send: had a message gone out then, at which chance would the next one go?"""
        following = np.arange(len(chances)) + 1
        quiet = np.arange(len(chances))
        while len(quiet := quiet[following[quiet] < len(chances)]):
            then, now = chances[quiet], chances[following[quiet]]
            elapsed = tracks.clock[now] - tracks.clock[then]
            drift = tracks.position[then] + self._displacement(motion[then], elapsed) - tracks.position[now]
            fresh = (tracks.segment[now] == tracks.segment[then]) & (elapsed < self.heartbeat_ms / 1000 - 1e-4)
            quiet = quiet[fresh & (np.linalg.norm(drift, axis=1) <= self.threshold)]
            following[quiet] += 1
        return following

    def _motion_from_positions(self, window: Window) -> np.ndarray:
        """(B, 2, D) velocity and acceleration."""
        return fit_polynomial(window, self.degree)[:, 1:] * [[1], [2]]

    def _displacement(self, motion: np.ndarray, horizon: np.ndarray) -> np.ndarray:
        return motion[:, 0] * horizon[:, None]


@dataclass
class MotionAwareDeadReckoning(DeadReckoning):
    """A still player is held, a straight one keeps its acceleration, and a curving one follows its arc."""

    straight_below_deg_s: float = 20.0
    """The rate at which the velocity turns, below which the motion counts as straight."""
    history = 3
    degree: ClassVar[int] = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("straight_below_deg_s", self.straight_below_deg_s)

    def _displacement(self, motion: np.ndarray, horizon: np.ndarray) -> np.ndarray:
        velocity, acceleration = to_complex(motion).T
        still = np.abs(velocity) < 1e-9
        turn_rate = (acceleration / np.where(still, 1, velocity)).imag
        curved = np.abs(turn_rate) > np.radians(self.straight_below_deg_s)
        half_turn = turn_rate * horizon / 2
        chord = velocity * horizon * np.sinc(half_turn / np.pi) * np.exp(1j * half_turn)
        straight = velocity * horizon + acceleration * horizon**2 / 2
        displacement = super()._displacement(motion, horizon)
        displacement[:, :2] = to_points(np.where(still, 0, np.where(curved, chord, straight)))
        return displacement
