"""Which directions of motion a set of matches pins down.

Small eigenvalues of the normal equations do not tell: noise in thousands of normals along a tunnel adds up to as much
as a few real walls across it. So only surfaces that squarely face a motion count for it. Even those may be false: far
down a corridor, one beam's line on the floor and one column of points on a wall make a flat L across it. So a
far point counts only if it stands out from the nearer ones.
"""

from typing import Any, NamedTuple

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.registration.matches import gradient, trust

_FEWEST_FACING = 4.0
_FACING_COSINE = 0.5
_CRISP_CELLS = 0.1
_CRISP_M = 0.028
SCENE_SIZE_CELLS = 30
_FASTEST_BOBBING_M_S = 1.0

# Looking for false surfaces is worth its time only where they could decide the matter.
_PLENTY_FACING = 100
_DENSELY_SEEN_CELLS = 25
_IN_LINE_CELLS = 1.0
_APART_CELLS = 5


class Support(NamedTuple):
    directions: np.ndarray
    """(6, 6): each row, times a twist, gives the twist's amount of one of six independent motions, in metres."""
    counts: np.ndarray
    """(6,) how many of the points that agree with their planes would leave them under that motion."""
    agreeing: float
    """How many points agree with their planes at all."""

    @property
    def weakest(self) -> float:
        """Under 1, the scene leaves a direction open."""
        return float(self.counts.min()) / _FEWEST_FACING

    @property
    def score(self) -> float:
        """By the logarithm, a pose gains little from more of the road, and much from the few things that face it."""
        return float(np.log(self.counts + _FEWEST_FACING).sum())

    def open_part(self, strictness: float = 1.0) -> np.ndarray:
        """(6, 6): times a twist, the part of it that too few points face."""
        return np.linalg.solve(self.directions, self.directions * (self.counts < strictness * _FEWEST_FACING)[:, None])


def coasting_twist(steady_twist: np.ndarray, open_part: np.ndarray, elapsed_s: float) -> np.ndarray:
    """The motion to assume in the open directions.

    A sensor with few beams often sees neither floor nor ceiling. Its slow rise or fall is bobbing, which will not last.
    """
    is_bobbing = open_part[5, 5] > 0.8 and abs(steady_twist[5]) < _FASTEST_BOBBING_M_S * elapsed_s
    return steady_twist * (1, 1, 1, 1, 1, not is_bobbing)


def support(matches: np.ndarray, points: np.ndarray, cell_m: float, stands_for: int = 1) -> Support:
    """Of the (K,) `MATCH`es of (N, 3) points thinned to `cell_m`, each of which counts `stands_for` times."""
    scale = np.array([1 / (SCENE_SIZE_CELLS * cell_m)] * 3 + [1.0] * 3)
    agreement, moments = _moments(matches, max(_CRISP_CELLS * cell_m, _CRISP_M) ** 2)
    motions = np.linalg.eigh(moments * np.outer(scale, scale))[1].T
    agreement *= stands_for
    twists = np.ascontiguousarray(motions * scale, np.float32)
    counts = np.array([_count_facing(matches, agreement, twist, points, cell_m) for twist in twists])
    return Support(motions / scale, counts, float(agreement.sum()))


@kernel
def _moments(matches: np.ndarray, crisp_variance: float) -> tuple[np.ndarray, np.ndarray]:
    agreement = np.empty(len(matches), np.float32)
    moments = np.zeros((6, 6))
    for i in range(len(matches)):
        match = matches[i]
        # A bush agrees with any pose, so it counts for less than a wall.
        agreement[i] = trust(match.distance, match.variance) * min(1, crisp_variance / match.variance)
        slopes = gradient(match)
        for j in range(6):
            for k in range(6):
                moments[j, k] += agreement[i] * slopes[j] * slopes[k]
    return agreement, moments


@kernel
def _count_facing(
    matches: np.ndarray, agreement: np.ndarray, twist: np.ndarray, points: np.ndarray, cell_m: float
) -> float:
    count = 0.0
    far = []
    for i in range(len(matches)):
        match = matches[i]
        dx, dy, dz = _heading(match, twist)
        if abs(dx * match.nx + dy * match.ny + dz * match.nz) > _FACING_COSINE:
            if abs(dx * match.x + dy * match.y + dz * match.z) < _DENSELY_SEEN_CELLS * cell_m:
                count += agreement[i]
            else:
                far.append(i)
    for i in far:
        if count > _PLENTY_FACING or (agreement[i] > 0.1 and not _ends_a_line(matches[i], twist, points, cell_m)):
            count += agreement[i]
    return count


@kernel
def _heading(match: Any, twist: np.ndarray) -> tuple[np.float32, np.float32, np.float32]:
    """The unit direction in which `twist` moves the point."""
    a, b, c, x, y, z = twist[0], twist[1], twist[2], match.x, match.y, match.z
    dx, dy, dz = b * z - c * y + twist[3], c * x - a * z + twist[4], a * y - b * x + twist[5]
    scale = np.float32(1) / np.sqrt(dx * dx + dy * dy + dz * dz + np.float32(1e-20))
    return dx * scale, dy * scale, dz * scale


@kernel
def _ends_a_line(match: Any, twist: np.ndarray, points: np.ndarray, cell_m: float) -> bool:
    """Whether the point, followed back along the motion, meets nearer ones, as any on a tunnel's wall does."""
    dx, dy, dz = _heading(match, twist)
    ahead = dx * match.x + dy * match.y + dz * match.z
    nearest, farthest = np.float32(_APART_CELLS * cell_m), abs(ahead)
    side, width_squared = np.sign(ahead), np.float32((_IN_LINE_CELLS * cell_m) ** 2)
    for i in range(len(points)):
        x, y, z = match.x - points[i, 0], match.y - points[i, 1], match.z - points[i, 2]
        back = side * (x * dx + y * dy + z * dz)
        if x * x + y * y + z * z - back * back < width_squared and nearest < back < farthest:
            return True
    return False
