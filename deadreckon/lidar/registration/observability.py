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

# Looking for false surfaces is worth its time only where they could decide the matter.
_PLENTY_FACING = 100
_FAINTEST_AGREEMENT = 0.1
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

    @property
    def firmness(self) -> float:
        """As `score`, but ruled by the weakest directions: a sparse scan of a road agrees best with standing still."""
        return float(-np.log(np.sum(1 / (self.counts + _FEWEST_FACING))))

    def open_part(self, strictness: float = 1.0) -> np.ndarray:
        """(6, 6): times a twist, the part of it that too few points face."""
        return np.linalg.solve(self.directions, self.directions * (self.counts < strictness * _FEWEST_FACING)[:, None])


def coasting_twist(steady_twist: np.ndarray, open_part: np.ndarray, is_climbing: bool) -> np.ndarray:
    """The motion to assume in the open directions.

    A sensor with few beams often sees neither floor nor ceiling. Unless it has kept climbing or sinking, its last
    rise or fall was bobbing or an error, and will not last.
    """
    is_bobbing = open_part[5, 5] > 0.8 and not is_climbing
    return steady_twist * (1, 1, 1, 1, 1, not is_bobbing)


def support(matches: np.ndarray, points: np.ndarray, cell_m: float, stands_for: int = 1) -> Support:
    """Of the (K,) `MATCH`es of (N, 3) points thinned to `cell_m`, each of which counts `stands_for` times."""
    scale = np.array([1 / (SCENE_SIZE_CELLS * cell_m)] * 3 + [1.0] * 3)
    agreement, moments = _moments(matches, max(_CRISP_CELLS * cell_m, _CRISP_M) ** 2)
    motions = np.linalg.eigh(moments * np.outer(scale, scale))[1].T
    agreement *= stands_for
    twists = np.ascontiguousarray(motions * scale, np.float32)
    counts = _count_facing(matches, agreement, twists, points, cell_m)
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
    matches: np.ndarray, agreement: np.ndarray, twists: np.ndarray, points: np.ndarray, cell_m: float
) -> np.ndarray:
    counts = np.empty(6)
    facing = np.empty(len(matches), np.float32)
    for k in range(6):
        twist = twists[k, 0], twists[k, 1], twists[k, 2], twists[k, 3], twists[k, 4], twists[k, 5]
        total = np.float32(0)
        for i in range(len(matches)):
            match = matches[i]
            dx, dy, dz = _shift(match, twist)
            along = dx * match.nx + dy * match.ny + dz * match.nz
            is_facing = along * along > np.float32(_FACING_COSINE**2) * (dx * dx + dy * dy + dz * dz)
            facing[i] = agreement[i] * np.float32(is_facing)
            total += facing[i]
        if total < _PLENTY_FACING:
            total = np.float32(0)
            for i in range(len(matches)):
                if facing[i] > _FAINTEST_AGREEMENT and not _ends_a_line(matches[i], twist, points, cell_m):
                    total += facing[i]
        counts[k] = total
    return counts


@kernel
def _shift(match: Any, twist: Any) -> tuple[np.float32, np.float32, np.float32]:
    """How a small `twist` moves the point."""
    a, b, c, u, v, w = twist
    return b * match.z - c * match.y + u, c * match.x - a * match.z + v, a * match.y - b * match.x + w


@kernel
def _ends_a_line(match: Any, twist: Any, points: np.ndarray, cell_m: float) -> bool:
    """Whether the point is far and, followed back along the motion, meets nearer ones, as on a tunnel's wall."""
    dx, dy, dz = _shift(match, twist)
    ahead = dx * match.x + dy * match.y + dz * match.z
    scale = np.sign(ahead) / np.sqrt(dx * dx + dy * dy + dz * dz)
    dx, dy, dz, ahead = dx * scale, dy * scale, dz * scale, ahead * scale
    if ahead < _DENSELY_SEEN_CELLS * cell_m:
        return False
    apart, width_squared = np.float32(_APART_CELLS * cell_m), np.float32((_IN_LINE_CELLS * cell_m) ** 2)
    flat, in_line = points.reshape(-1), False
    for i in range(len(points)):
        x, y, z = match.x - flat[3 * i], match.y - flat[3 * i + 1], match.z - flat[3 * i + 2]
        back = x * dx + y * dy + z * dz
        in_line |= (x * x + y * y + z * z - back * back < width_squared) & (apart < back) & (back < ahead)
    return in_line
