"""Aligning one thinned sweep to the map, from a nearby start: its pose, and its motion within the sweep."""

import math
from dataclasses import dataclass

import numpy as np

from deadreckon.lidar.drift import DEFAULT_PERIOD_S
from deadreckon.lidar.registration.least_squares import solve
from deadreckon.lidar.registration.observability import SCENE_SIZE_CELLS, Support, coasting_twist, support
from deadreckon.lidar.registration.sweep import Sweep
from deadreckon.lidar.registration.tracker import Estimate, Prediction
from deadreckon.lidar.registration.twists import advance, carry, twist_between
from deadreckon.lidar.registration.voxel_map import VoxelMap

# How far, in radians and metres, a pose and a sweep's twist may stray from steady motion in one usual period.
_POSE_SIGMAS = (0.05, 0.1)
_SWEEP_SIGMAS = (0.004, 0.01)
_UNKNOWN_VELOCITY_DOUBT = 100
_HELD_INFORMATION = 1e8
# Shares of the usual evidence that free a direction. With no velocity to coast on, a little is better than none; but
# a few chance matches in a tunnel must not pass for its end.
_FIRST_STRICTNESS = 0.5
_RETURN_STRICTNESS = 2.0

# Lengths are in cells of the thinning grid, so that a room and a motorway need no settings of their own.
_SLACKS_CELLS = (0.3, 0.1, 0.05, 0.0, 0.0, 0.0, 0.0)
_SETTLED_CELLS = 0.02
_ROUGH_TURNS = 2
_ROUGH_STRIDE = 4
_LEVEL_COSINE, _LEAST_LEVEL_SHARE = 0.7, 0.03
_HELD_HEIGHT = np.diag(np.arange(12) == 5) * _HELD_INFORMATION


@dataclass(frozen=True)
class Fit:
    estimate: Estimate
    support: Support
    share: float
    """Of the sweep's points, those that agree with the map."""

    @property
    def health(self) -> np.ndarray:
        """(2,) figures that drop when the pose is wrong."""
        return np.array([self.share, self.support.weakest + 1])


@dataclass(frozen=True)
class Alignment:
    voxel_map: VoxelMap
    sweep: Sweep
    cell_m: float
    prediction: Prediction

    def fit(self, pose: np.ndarray, stride: int = 1, doubt: float = 1.0) -> Fit:
        """From the (4, 4) `pose` on, with one point in `stride`, and the prediction's sigmas `doubt` times as wide."""
        all_points, all_phases = self.sweep.points, self.sweep.phases
        prior = self._prior(doubt)
        unsteadiness = np.zeros(6)
        for turn in range(len(_SLACKS_CELLS) - 1):
            is_rough = turn < _ROUGH_TURNS
            every = _ROUGH_STRIDE if is_rough else stride
            points, phases = np.ascontiguousarray(all_points[::every]), np.ascontiguousarray(all_phases[::every])
            points = carry(points, phases, self._steady_twist(pose) + unsteadiness)
            matches = self.voxel_map.match(points, phases, pose, skipped_levels=int(turn == 0))
            to_prediction = np.concatenate([twist_between(pose, self.prediction.world_from_sensor), -unsteadiness])
            information, pull = prior, prior @ to_prediction
            if is_rough:
                # With no floor in view, a loose fit would slide up or down until one beam's ring lay on another's.
                if np.count_nonzero(np.abs(matches["nz"]) > _LEVEL_COSINE) < _LEAST_LEVEL_SHARE * len(matches):
                    information = prior + _HELD_HEIGHT
            else:
                found = support(matches, points, self.cell_m, stride)
                if found.weakest < self._strictness:
                    coasting = self._coasting(found, pose, unsteadiness)
                    information, pull = information + coasting[0], pull + coasting[1]
            slack_m, final_slack_m = (cells * self.cell_m for cells in _SLACKS_CELLS[turn : turn + 2])
            step = solve(matches, information, pull, slack_m, final_slack_m)
            pose, unsteadiness = advance(pose, step[:6]), unsteadiness + step[6:]
            moved_cells = math.hypot(*step[:3]) * SCENE_SIZE_CELLS + math.hypot(*step[3:6]) / self.cell_m
            if not is_rough and moved_cells < _SETTLED_CELLS:
                break
        estimate = Estimate(pose, self._steady_twist(pose) + unsteadiness, found.weakest < self._strictness)
        return Fit(estimate, found, found.agreeing / len(all_points))

    def _coasting(self, found: Support, pose: np.ndarray, unsteadiness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The information and the pull that hold the open directions to steady motion."""
        prediction = self.prediction
        open_part = found.open_part(self._strictness if prediction.velocity_known else _FIRST_STRICTNESS)
        steady = twist_between(prediction.world_from_last, prediction.world_from_sensor)
        target = advance(prediction.world_from_last, coasting_twist(steady, open_part, prediction.is_climbing))
        information = np.kron(np.eye(2), _HELD_INFORMATION * open_part.T @ open_part)
        return information, information @ np.concatenate([twist_between(pose, target), -unsteadiness])

    def _steady_twist(self, pose: np.ndarray) -> np.ndarray:
        """The sweep's twist if the sensor came steadily from the last pose to this one."""
        return twist_between(self.prediction.world_from_last, pose) * self._sweep_share

    @property
    def _strictness(self) -> float:
        return _RETURN_STRICTNESS if self.prediction.was_degenerate else 1.0

    @property
    def _sweep_share(self) -> float:
        # Until the velocity is known the map's one sweep is skewed, and matches best one that is skewed alike.
        return self.prediction.sweep_share if self.prediction.velocity_known else 0.0

    def _prior(self, doubt: float) -> np.ndarray:
        """(12, 12) information on the pose and on the sweep's twist."""
        periods = max(self.prediction.elapsed_s / DEFAULT_PERIOD_S, 1)
        doubt *= periods**2 if self.prediction.velocity_known else _UNKNOWN_VELOCITY_DOUBT
        sweep_doubt = periods if self._sweep_share else 1e-3
        sigmas = np.repeat([np.multiply(_POSE_SIGMAS, doubt), np.multiply(_SWEEP_SIGMAS, sweep_doubt)], 3)
        return np.diag(sigmas**-2.0)
