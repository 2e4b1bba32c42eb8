"""What every compensation method is: one pure, batched function from a window and a horizon to positions."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window


class Predictor(ABC):
    history: int
    """How many updates its window holds."""
    needs_yaw: ClassVar[bool] = False

    @abstractmethod
    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        """(B, D) positions, (B,) seconds after each newest update."""

    def send(self, tracks: Tracks, due: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The sender's part: which of the (N,) `due` rows it transmits, and any (N, 2, D) motion that it adds."""
        return due, None

    def receive(self, tracks: Tracks, rows: np.ndarray) -> Tracks:
        """The tracks, with whatever a client that gets these `rows` remembers beyond a window."""
        return tracks


class NoCompensation(Predictor):
    """The last position received."""

    history = 1

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        return window.newest.copy()
