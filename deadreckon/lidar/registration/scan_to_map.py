"""The `map` method: each sweep is aligned to a local map of planes, and then joins it."""

import numpy as np

from deadreckon.lidar.poses import inverse, transform_points
from deadreckon.lidar.registration.alignment import Alignment, Fit
from deadreckon.lidar.registration.search import candidate_moves, likeliest
from deadreckon.lidar.registration.sweep import Sweep
from deadreckon.lidar.registration.thinning import FEWEST_POINTS, centroids, thin
from deadreckon.lidar.registration.tracker import Estimate, Prediction
from deadreckon.lidar.registration.voxel_map import VoxelMap

_FIRST_FINENESS = 0.65
_LEAST_SHARE = 0.03

_POOR_HEALTH = 0.6
_HEALTH_MEMORY = 0.7
_SEARCH_STRIDE = 2
_SEARCH_DOUBT = 10.0


class MapTracker:
    _usual_health: np.ndarray | None

    def start(self, sweep: Sweep, estimate: Estimate) -> bool:
        thinned, cell_m = thin(sweep)
        if len(thinned.points) < FEWEST_POINTS:
            return False
        self._map, self._usual_health = VoxelMap(), None
        # The first sweep alone must make planes enough for the second.
        self._remember(centroids(sweep, _FIRST_FINENESS * cell_m), estimate, cell_m)
        return True

    def track(self, sweep: Sweep, prediction: Prediction) -> Estimate | None:
        thinned, cell_m = thin(sweep, self._cell_m)
        thinned = self.trusted(thinned, sweep, prediction)
        if len(thinned.points) < FEWEST_POINTS:
            return None
        alignment = Alignment(self._map, thinned, self._cell_m, prediction)
        fit = alignment.fit(prediction.world_from_sensor)
        if prediction.is_unsure or self._is_poor(fit):
            fit = self._search(alignment, fit)
        if fit.share < _LEAST_SHARE or not np.isfinite(fit.estimate.world_from_sensor).all():
            return None
        usual = fit.health if self._usual_health is None else self._usual_health
        self._usual_health = _HEALTH_MEMORY * usual + (1 - _HEALTH_MEMORY) * fit.health
        self._remember(thinned, fit.estimate, cell_m)
        return fit.estimate

    def trusted(self, thinned: Sweep, sweep: Sweep, prediction: Prediction) -> Sweep:
        """The part of `thinned` to align and to map: here, all of it."""
        return thinned

    def _is_poor(self, fit: Fit) -> bool:
        return self._usual_health is not None and bool((fit.health < _POOR_HEALTH * self._usual_health).any())

    def _search(self, alignment: Alignment, fit: Fit) -> Fit:
        """A better fit from farther away than the prediction, or else `fit`."""
        prediction = alignment.prediction
        guess = prediction.world_from_sensor
        reference = transform_points(inverse(guess), self._last_world_points)
        points = alignment.sweep.deskewed(prediction.sweep_twist)
        moves = candidate_moves(reference, points, self._cell_m, prediction.elapsed_s)
        fits = [fit, *(alignment.fit(guess @ move, _SEARCH_STRIDE, _SEARCH_DOUBT) for move in moves)]
        best = fits[likeliest([each.support for each in fits], prediction)]
        return fit if best is fit else alignment.fit(best.estimate.world_from_sensor, doubt=_SEARCH_DOUBT)

    def _remember(self, thinned: Sweep, estimate: Estimate, cell_m: float) -> None:
        self._cell_m = cell_m
        self._last_world_points = transform_points(estimate.world_from_sensor, thinned.deskewed(estimate.sweep_twist))
        self._map.insert(self._last_world_points, estimate.world_from_sensor[:3, 3], cell_m)
