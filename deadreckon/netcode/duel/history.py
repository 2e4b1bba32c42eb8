"""What the server knows of a duel once it is over."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from deadreckon.netcode.duel.body import SPAWNS, Body
from deadreckon.netcode.duel.packets import Mode, Settings
from deadreckon.netcode.link import Link
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.tracks import Tracks

SEATS = ("host", "opponent")


class Sighting(NamedTuple):
    """One frame of a client, as the server judged it."""

    row: int
    """The tic whose update was due at the client just then: the offline scorer's sample of the same moment."""
    drawn: complex
    late: complex
    """The last position received."""
    true: complex
    judged: complex
    """Where the server took the opponent to be, which differs from `true` only if it rewinds."""
    measured_latency_ms: float

    @property
    def error(self) -> float:
        return abs(self.drawn - self.judged)


@dataclass
class Stint:
    """A stretch that one player played with the same method, link and server."""

    seat: int
    settings: Settings
    mode: Mode
    link: Link
    first_tic: int
    beats: int = 0
    tics: int = 0
    shots: int = 0
    hits: int = 0
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def method(self) -> str:
        return self.settings.method if self.mode == Mode.PLAIN else self.mode.name.lower()

    @property
    def is_blended(self) -> bool:
        return self.settings.smooth and self.mode == Mode.PLAIN


@dataclass
class PlayerPath:
    """One player, tic by tic."""

    bodies: list[Body]
    keys: list[tuple[float, float, float]] = field(default_factory=lambda: [(0, 0, 0)])
    """The forward, side and turn that led to each."""
    last_present_tic: int = 0
    person: bool = False

    def position_at(self, time: float) -> complex:
        tic, share = divmod(min(max(time * TICS_PER_SECOND, 0), len(self.bodies) - 1), 1)
        before, after = self.bodies[int(tic)], self.bodies[min(int(tic) + 1, len(self.bodies) - 1)]
        return before.position + share * (after.position - before.position)

    def poses(self, first: int = 0, beyond: int | None = None) -> np.ndarray:
        """(T, 3) x, y and yaw."""
        return np.array([body.pose for body in self.bodies[first:beyond]])

    def tracks(self, first: int, beyond: int | None = None) -> Tracks:
        poses = self.poses(first, beyond)
        time = np.arange(len(poses)) / TICS_PER_SECOND
        return Tracks(time, np.ascontiguousarray(poses[:, :2]), poses[:, 2].copy(), np.array([len(poses)]))


@dataclass
class History:
    paths: list[PlayerPath] = field(default_factory=lambda: [PlayerPath([spawn]) for spawn in SPAWNS])
    stints: list[Stint] = field(default_factory=list)
    seconds: float = 0.0
    """By the wall clock, from the first tic."""
    dropped_packets: int = 0
    frames: list[int] = field(default_factory=lambda: [0, 0])
    """How many each client sent."""

    @property
    def tic(self) -> int:
        return len(self.paths[0].bodies) - 1
