"""Frame-to-frame tracking, around any method that finds the motion between two scans."""

from typing import Generic, Protocol, TypeVar, runtime_checkable

import numpy as np

from deadreckon.lidar.registration.scene import Scene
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
    """The matcher finds every motion. Geometry only offers it other guesses, and says when it cannot know."""

    def __init__(self, matcher: PairMatcher[Frame]) -> None:
        self._matcher = matcher
        self._previous: tuple[Frame, Scene] | None = None

    def start(self, sweep: Sweep, estimate: Estimate) -> bool:
        current = self._prepare(sweep.deskewed(estimate.sweep_twist))
        self._previous = current or self._previous
        return current is not None

    def track(self, sweep: Sweep, prediction: Prediction) -> Estimate | None:
        current = self._prepare(sweep.deskewed(prediction.sweep_twist))
        if current is None or self._previous is None:
            return None
        (previous_frame, previous_scene), (frame, scene) = self._previous, current
        guess = np.linalg.solve(prediction.world_from_last, prediction.world_from_sensor)
        guesses = [guess]
        if prediction.is_unsure:
            guesses += previous_scene.other_guesses(scene, guess, prediction.elapsed_s)
        found = (self._matcher.match(previous_frame, frame, start) for start in guesses)
        motions = [np.asarray(motion, float) for motion in found if motion is not None and np.isfinite(motion).all()]
        if not motions:
            return None
        self._previous = current
        motion = scene.coasted(previous_scene.likeliest(scene, motions), guess, prediction.elapsed_s)
        # By way of a twist, so that a float32 rotation's rounding does not pile up over a drive.
        twist = twist_between(np.eye(4), motion)
        return Estimate(advance(prediction.world_from_last, twist), twist * prediction.sweep_share, scene.is_degenerate)

    def _prepare(self, points: np.ndarray) -> tuple[Frame, Scene] | None:
        scene = Scene.of(points, self._previous and self._previous[1])
        frame = self._matcher.prepare(points) if scene else None
        return (frame, scene) if scene and frame is not None else None
