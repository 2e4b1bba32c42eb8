"""Frame-to-frame tracking, around any method that finds the motion between two scans."""

from typing import Generic, Protocol, TypeVar, runtime_checkable

import numpy as np

from deadreckon.lidar.registration.sweep import Sweep
from deadreckon.lidar.registration.tracker import Estimate, Prediction
from deadreckon.lidar.registration.twists import advance, twist_between

Frame = TypeVar("Frame")


@runtime_checkable
class PairMatcher(Protocol[Frame]):
    def prepare(self, points: np.ndarray) -> Frame | None:
        """All the work that needs only one scan: (M, 3) float32, cleaned and deskewed. None if too few points."""

    def match(self, previous: Frame, current: Frame, guess: np.ndarray) -> np.ndarray | None:
        """The (4, 4) `previous_from_current`, given a guess at it. None if the two do not match."""


class PairTracker(Generic[Frame]):
    def __init__(self, matcher: PairMatcher[Frame]) -> None:
        self._matcher = matcher
        self._previous: Frame | None = None

    def start(self, sweep: Sweep, estimate: Estimate) -> bool:
        frame = self._matcher.prepare(sweep.deskewed(estimate.sweep_twist))
        if frame is not None:
            self._previous = frame
        return frame is not None

    def track(self, sweep: Sweep, prediction: Prediction) -> Estimate | None:
        frame = self._matcher.prepare(sweep.deskewed(prediction.sweep_twist))
        if frame is None or self._previous is None:
            return None
        guess = np.linalg.solve(prediction.world_from_last, prediction.world_from_sensor)
        motion = self._matcher.match(self._previous, frame, guess)
        if motion is None or not np.isfinite(motion).all():
            return None
        self._previous = frame
        # By way of a twist, so that a float32 rotation's rounding does not pile up over a drive.
        twist = twist_between(np.eye(4), np.asarray(motion, np.float64))
        return Estimate(advance(prediction.world_from_last, twist), twist * prediction.sweep_share)
