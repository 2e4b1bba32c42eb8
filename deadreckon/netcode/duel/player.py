"""Whoever is at a client's controls."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from deadreckon.netcode.duel.body import Body
from deadreckon.netcode.duel.packets import Settings, Snapshot


class Keys(NamedTuple):
    forward: float = 0.0
    side: float = 0.0
    turn: float = 0.0
    """Degrees, counter-clockwise."""
    fire: bool = False


class Scene(NamedTuple):
    """A frame, as the client makes it out."""

    tic: int
    own: Body
    opponent: Body
    ghost: Body | None
    snapshot: Snapshot
    measured_latency_ms: float
    fired: bool = False


class Player(ABC):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        """The client follows any change."""
        self.has_quit = False

    @abstractmethod
    def act(self, scene: Scene) -> Keys:
        """The keys for the scene's tic."""
