"""What `Smoother` would cost in error and gain in smoothness, over whole tracks at once, at one frame an update."""

from dataclasses import dataclass

import numpy as np

from deadreckon.jit import kernel
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.hits import hits_from_all_sides
from deadreckon.netcode.link import Link
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.scoring import Outcome, horizontal_distance, score
from deadreckon.netcode.smoother import share_left
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window


@dataclass(frozen=True)
class Picture:
    error: float
    hit_rate: float
    jerkiness: float
    """The mean change in the drawn velocity from one frame to the next, in units a second."""


class SmoothedRun:
    def __init__(self, tracks: Tracks, link: Link, guarded: Guarded) -> None:
        self._guarded = guarded
        self.outcome: Outcome = score(tracks, link, guarded)
        self._goes_on = np.diff(self.outcome.episode, prepend=-1) == 0
        self._frame_s = np.diff(tracks.clock[self.outcome.rows], prepend=0) * self._goes_on
        revised = score(tracks, link, _AFrameEarlier(guarded, self._frame_s)).estimate
        self._corrections = np.roll(self.outcome.estimate, 1, axis=0) - revised

    def drawn(self, half_life_ms: float) -> np.ndarray:
        """(B, D) for the outcome's samples."""
        offsets = _fading_sum(self._corrections, share_left(self._frame_s, half_life_ms) * self._goes_on)
        return self._guarded.within_walls(self.outcome.estimate, self.outcome.estimate + offsets)

    def picture(self, drawn: np.ndarray, hit_radius: float) -> Picture:
        true = self.outcome.true
        velocity = np.diff(drawn, axis=0) / np.where(self._goes_on, self._frame_s, np.inf)[1:, None]
        changes = horizontal_distance(velocity[1:], velocity[:-1])[self._goes_on[1:-1] & self._goes_on[2:]]
        return Picture(
            float(horizontal_distance(drawn, true).mean()),
            float(hits_from_all_sides(drawn, true, hit_radius).mean()),
            float(changes.sum() / max(len(changes), 1)),
        )


class _AFrameEarlier(Predictor):
    """Where each sample's updates put the player at the frame before. The scorer hands it the samples in order."""

    def __init__(self, guarded: Guarded, frame_s: np.ndarray) -> None:
        self._guarded, self._frame_s, self.history = guarded, frame_s, guarded.history

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        frame_s, self._frame_s = np.split(self._frame_s, [len(horizon)])
        earlier = horizon - frame_s
        return np.where(earlier[:, None] < 0, self._guarded.recall(window, earlier), self._guarded(window, earlier))

    def send(self, tracks: Tracks, due: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        return self._guarded.send(tracks, due)

    def receive(self, tracks: Tracks, rows: np.ndarray) -> Tracks:
        return self._guarded.receive(tracks, rows)


@kernel
def _fading_sum(corrections: np.ndarray, share: np.ndarray) -> np.ndarray:
    offsets = np.zeros(corrections.shape)
    for frame in range(1, len(offsets)):
        for axis in range(corrections.shape[1]):
            offsets[frame, axis] = share[frame] * (offsets[frame - 1, axis] + corrections[frame, axis])
    return offsets
