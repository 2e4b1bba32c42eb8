"""Aligning one thinned sweep to the map, from a nearby start: its pose, and its motion within the sweep."""

import math
from dataclasses import dataclass

import numpy as np

from deadreckon.lidar.registration.least_squares import solve
from deadreckon.lidar.registration.observability import FEWEST_FACING, Support, support
from deadreckon.lidar.registration.sweep import USUAL_PERIOD_S, Sweep
from deadreckon.lidar.registration.tracker import Estimate, Prediction
from deadreckon.lidar.registration.twists import advance, carry, twist_between
from deadreckon.lidar.registration.voxel_map import VoxelMap

# How far, in radians and metres, a pose and a sweep's twist may stray from steady motion in one usual period.
_POSE_SIGMAS = (0.05, 0.1)
_SWEEP_SIGMAS = (0.004, 0.01)
_UNKNOWN_VELOCITY_DOUBT = 100
_HELD_INFORMATION = 1e8

# Lengths are in cells of the thinning grid, so that a room and a motorway need no settings of their own.
_SCENE_SIZE_CELLS = 30
_SLACKS_CELLS = (0.3, 0.1, 0.05, 0.0, 0.0, 0.0, 0.0)
_SETTLED_CELLS = 0.02
_ROUGH_TURNS = 2
_ROUGH_STRIDE = 4


@dataclass(frozen=True)
class Fit:
    estimate: Estimate
    support: Support
    share: float
    """Of the sweep's points, those that agree with the map."""

    @property
    def score(self) -> float:
        """By the logarithm, a pose gains little from more of the road, and much from the few things that face it."""
        return float(np.log(self.support.counts + FEWEST_FACING).sum())

    @property
    def health(self) -> np.ndarray:
        """(2,) figures that drop when the pose is wrong."""
        return np.array([self.share, self.support.counts.min() + FEWEST_FACING])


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
        held = np.zeros((12, 12))
        unsteadiness = np.zeros(6)
        for turn in range(len(_SLACKS_CELLS) - 1):
            is_rough = turn < _ROUGH_TURNS
            every = _ROUGH_STRIDE if is_rough else stride
            points, phases = np.ascontiguousarray(all_points[::every]), np.ascontiguousarray(all_phases[::every])
            points = carry(points, phases, self._steady_twist(pose) + unsteadiness)
            matches = self.voxel_map.match(points, phases, pose, skipped_levels=int(turn == 0))
            if not is_rough:
                found = support(matches, _SCENE_SIZE_CELLS * self.cell_m, stride)
                held[:6, :6] = held[6:, 6:] = _HELD_INFORMATION * found.open_directions.T @ found.open_directions
            information = prior + held
            to_prediction = np.concatenate([twist_between(pose, self.prediction.world_from_sensor), -unsteadiness])
            slack_m, final_slack_m = (cells * self.cell_m for cells in _SLACKS_CELLS[turn : turn + 2])
            step = solve(matches, information, information @ to_prediction, slack_m, final_slack_m)
            pose, unsteadiness = advance(pose, step[:6]), unsteadiness + step[6:]
            moved_cells = math.hypot(*step[:3]) * _SCENE_SIZE_CELLS + math.hypot(*step[3:6]) / self.cell_m
            if not is_rough and moved_cells < _SETTLED_CELLS:
                break
        estimate = Estimate(pose, self._steady_twist(pose) + unsteadiness, len(found.open_directions) > 0)
        return Fit(estimate, found, found.agreeing / len(all_points))

    def _steady_twist(self, pose: np.ndarray) -> np.ndarray:
        """The sweep's twist if the sensor came steadily from the last pose to this one."""
        return twist_between(self.prediction.world_from_last, pose) * self._sweep_share

    @property
    def _sweep_share(self) -> float:
        # Until the velocity is known the map's one sweep is skewed, and matches best one that is skewed alike.
        return self.prediction.sweep_share if self.prediction.velocity_known else 0.0

    def _prior(self, doubt: float) -> np.ndarray:
        """(12, 12) information on the pose and on the sweep's twist."""
        periods = max(self.prediction.elapsed_s / USUAL_PERIOD_S, 1)
        doubt *= periods**2 if self.prediction.velocity_known else _UNKNOWN_VELOCITY_DOUBT
        sweep_doubt = periods if self._sweep_share else 1e-3
        sigmas = np.repeat([np.multiply(_POSE_SIGMAS, doubt), np.multiply(_SWEEP_SIGMAS, sweep_doubt)], 3)
        return np.diag(sigmas**-2.0)
