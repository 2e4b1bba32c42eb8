"""Frame-to-frame tracking, around any method that finds the motion between two scans."""

import math
from typing import Generic, Protocol, TypeVar, runtime_checkable

import numpy as np

from deadreckon.lidar.registration.scene import Fit, Scene
from deadreckon.lidar.registration.search import likeliest
from deadreckon.lidar.registration.sweep import Sweep
from deadreckon.lidar.registration.tracker import Estimate, Prediction
from deadreckon.lidar.registration.twists import advance, twist_between

Frame = TypeVar("Frame")
_SLIP = 5.0
"""A rise in `Fit.misfit` from one pair to the next that means a bad guess, as when scans were left out."""


@runtime_checkable
class PairMatcher(Protocol[Frame]):
    """One that ignores far points also has a `range_m`, so that a scene is judged by the part that it sees."""

    def prepare(self, points: np.ndarray) -> Frame | None:
        """All the work that needs only one scan: (M, 3) float32, cleaned and deskewed. None if too few points."""

    def match(self, previous: Frame, current: Frame, guess: np.ndarray) -> np.ndarray | None:
        """The (4, 4) `previous_from_current`, given a guess at it. None if the two do not match."""


class PairTracker(Generic[Frame]):
    """The matcher finds every motion. Geometry only offers it other guesses, and says when it cannot know."""

    def __init__(self, matcher: PairMatcher[Frame]) -> None:
        self._matcher = matcher
        self._previous: tuple[Frame, Scene] | None = None
        self._last_misfit = math.inf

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

        def fit_from(start: np.ndarray) -> Fit | None:
            motion = self._matcher.match(previous_frame, frame, start)
            found = motion is not None and np.isfinite(motion).all()
            return previous_scene.fit(scene, np.asarray(motion, np.float64)) if found else None

        best = fit_from(guess)
        slipped = (best.misfit if best else math.inf) > self._last_misfit + _SLIP
        # The search is in the plane, so an open height is no bar to it. But while that lasts, it is no cause either.
        is_unsure = prediction.is_unsure and not (scene.is_degenerate and prediction.was_degenerate)
        if (is_unsure or slipped) and not scene.is_tunnel:
            fits = [best, *map(fit_from, previous_scene.other_guesses(scene, guess, prediction.elapsed_s))]
            best = fits[likeliest([fit.support if fit else None for fit in fits], prediction)]
            best = best and (fit_from(best.pose) or best)  # From a rough guess, one pass may not have settled.
        if best is None:
            return None
        self._previous, self._last_misfit = current, best.misfit
        motion = scene.coasted(best.pose, guess, prediction.is_climbing)
        # By way of a twist, so that a float32 rotation's rounding does not pile up over a drive.
        twist = twist_between(np.eye(4), motion)
        return Estimate(advance(prediction.world_from_last, twist), twist * prediction.sweep_share, scene.is_degenerate)

    def _prepare(self, points: np.ndarray) -> tuple[Frame, Scene] | None:
        scene = Scene.of(points, self._previous and self._previous[1], getattr(self._matcher, "range_m", math.inf))
        frame = self._matcher.prepare(points) if scene else None
        return (frame, scene) if scene and frame is not None else None
