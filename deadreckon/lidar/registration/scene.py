"""What one scan's geometry tells about its motion, whichever frame-to-frame method measures that."""

import numpy as np

from deadreckon.lidar.poses import inverse, transform_points
from deadreckon.lidar.registration.observability import Support, coasting_twist, support
from deadreckon.lidar.registration.search import WINNING_MARGIN, candidate_moves
from deadreckon.lidar.registration.sweep import Sweep
from deadreckon.lidar.registration.thinning import FEWEST_POINTS, thin
from deadreckon.lidar.registration.twists import advance, twist_between
from deadreckon.lidar.registration.voxel_map import VoxelMap


class Scene:
    def __init__(self, points: np.ndarray, cell_m: float) -> None:
        """From (N, 3) points that were thinned to `cell_m`."""
        self._points, self._cell_m = points, cell_m
        self._planes = VoxelMap()
        self._planes.insert(points.astype(np.float64), np.zeros(3), cell_m)
        # Matched to itself, so that the verdict does not depend on how good the method is.
        self._support = self._support_for(self, np.eye(4))
        self.is_degenerate = self._support.weakest < 1

    @staticmethod
    def of(points: np.ndarray, last: "Scene | None") -> "Scene | None":
        """None if there are too few points."""
        thinned, cell_m = thin(Sweep(points), last._cell_m) if last else thin(Sweep(points))
        return Scene(thinned.points, cell_m) if len(thinned.points) >= FEWEST_POINTS else None

    def other_guesses(self, later: "Scene", guess: np.ndarray, elapsed_s: float) -> list[np.ndarray]:
        """(4, 4) poses of `later` in this scene's frame, from a wide search around `guess`."""
        reference = transform_points(inverse(guess), self._points)
        return [guess @ move for move in candidate_moves(reference, later._points, self._cell_m, elapsed_s)]

    def likeliest(self, later: "Scene", poses: list[np.ndarray]) -> np.ndarray:
        """The first of these (4, 4) poses of `later`, unless another fits clearly better."""
        if len(poses) == 1:
            return poses[0]
        scores = [self._support_for(later, pose).score for pose in poses]
        scores[0] += WINNING_MARGIN
        return poses[int(np.argmax(scores))]

    def coasted(self, pose: np.ndarray, guess: np.ndarray, elapsed_s: float) -> np.ndarray:
        """The (4, 4) `pose`, but as `guess` in the directions that this scene leaves open."""
        if not self.is_degenerate:
            return pose
        open_part = self._support.open_part()
        target = advance(np.eye(4), coasting_twist(twist_between(np.eye(4), guess), open_part, elapsed_s))
        return advance(pose, open_part @ twist_between(pose, target))

    def _support_for(self, other: "Scene", pose: np.ndarray) -> Support:
        matches = self._planes.match(other._points, np.zeros(len(other._points), np.float32), pose)
        return support(matches, other._points, other._cell_m)
