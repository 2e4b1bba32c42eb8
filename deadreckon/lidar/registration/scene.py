"""What one scan's geometry tells about its motion, whichever frame-to-frame method measures that."""

from typing import NamedTuple

import numpy as np

from deadreckon.lidar.poses import inverse, transform_points
from deadreckon.lidar.registration.observability import Support, coasting_twist, support
from deadreckon.lidar.registration.search import candidate_moves
from deadreckon.lidar.registration.sweep import Sweep
from deadreckon.lidar.registration.thinning import FEWEST_POINTS, thin
from deadreckon.lidar.registration.twists import advance, twist_between
from deadreckon.lidar.registration.voxel_map import VoxelMap

# One scan of a tunnel shows a few false surfaces now and then, so it takes more of them to end a degenerate stretch.
_STRICTNESS_AFTER_TUNNEL = 5.0


class Fit(NamedTuple):
    """How a later scene lies on an earlier one."""

    pose: np.ndarray
    """(4, 4)."""
    misfit: float
    """How much worse it fits there than it fits itself."""
    support: Support


class Scene:
    def __init__(self, points: np.ndarray, cell_m: float, follows_tunnel: bool = False) -> None:
        """From (N, 3) points that were thinned to `cell_m`."""
        self._points, self._cell_m = points, cell_m
        self._planes = VoxelMap(len(points))
        self._planes.insert(points.astype(np.float64), np.zeros(3), cell_m)
        # Matched to itself, so that the verdict does not depend on how good the method is.
        self._support = self._support_for(self, np.eye(4))
        self._strictness = _STRICTNESS_AFTER_TUNNEL if follows_tunnel else 1.0
        self.is_degenerate = self._support.weakest < self._strictness
        # An open height only means that the floor is out of view for now.
        self.is_tunnel = self.is_degenerate and np.diag(self._support.open_part(self._strictness))[3:5].sum() > 0.5

    @staticmethod
    def of(points: np.ndarray, last: "Scene | None", range_m: float) -> "Scene | None":
        """Of the points within `range_m` along every axis. None if there are too few."""
        thinned, cell_m = thin(Sweep(points), last._cell_m) if last else thin(Sweep(points))
        near = thinned.points[np.abs(thinned.points).max(axis=1) < range_m]
        return Scene(near, cell_m, bool(last and last.is_tunnel)) if len(near) >= FEWEST_POINTS else None

    def fit(self, later: "Scene", pose: np.ndarray) -> Fit:
        found = self._support_for(later, pose)
        return Fit(pose, later._support.score - found.score, found)

    def other_guesses(self, later: "Scene", guess: np.ndarray, elapsed_s: float) -> list[np.ndarray]:
        """(4, 4) poses of `later` in this scene's frame, from a wide search around `guess`."""
        reference = transform_points(inverse(guess), self._points)
        return [guess @ move for move in candidate_moves(reference, later._points, self._cell_m, elapsed_s)]

    def coasted(self, pose: np.ndarray, guess: np.ndarray, is_climbing: bool) -> np.ndarray:
        """The (4, 4) `pose`, but as `guess` in the directions that this scene leaves open."""
        if not self.is_degenerate:
            return pose
        open_part = self._support.open_part(self._strictness)
        target = advance(np.eye(4), coasting_twist(twist_between(np.eye(4), guess), open_part, is_climbing))
        return advance(pose, open_part @ twist_between(pose, target))

    def _support_for(self, other: "Scene", pose: np.ndarray) -> Support:
        matches = self._planes.match(other._points, np.zeros(len(other._points), np.float32), pose)
        return support(matches, other._points, other._cell_m)
