"""The `map+network` method: `map`, without the points that the network's mask turns down."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from deadreckon.lidar.network.matcher import Frame, NetworkMatcher
from deadreckon.lidar.registration.scan_to_map import MapTracker
from deadreckon.lidar.registration.sweep import Sweep
from deadreckon.lidar.registration.tracker import Prediction

_LEAST_SHARE_OF_MEAN_WEIGHT = 0.05
_REACH_M = 1.0


class MaskedMapTracker(MapTracker):
    def __init__(self, matcher: NetworkMatcher) -> None:
        self._matcher = matcher
        self._previous: Frame | None = None

    def trusted(self, thinned: Sweep, sweep: Sweep, prediction: Prediction) -> Sweep:
        previous, frame = self._previous, self._matcher.prepare(sweep.deskewed(prediction.sweep_twist))
        self._previous = frame
        if previous is None or frame is None or prediction.is_unsure:  # After a bad guess, nothing would fit.
            return thinned
        # The mask judges the first scan of a pair, so the pair is given backwards.
        guess = np.linalg.solve(prediction.world_from_sensor, prediction.world_from_last)
        xyz, weights = self._matcher.judged_points(frame, previous, guess)
        _, nearest = KDTree(xyz).query(thinned.deskewed(prediction.sweep_twist), distance_upper_bound=_REACH_M)
        kept = np.append(weights >= _LEAST_SHARE_OF_MEAN_WEIGHT * weights.mean(), True)[nearest]
        return replace(thinned, points=thinned.points[kept], given_phases=thinned.phases[kept])
