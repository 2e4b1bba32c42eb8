"""Which directions of motion a set of matches pins down.

Small eigenvalues of the normal equations do not tell: noise in thousands of normals along a tunnel adds up to as much
as a few real walls across it. So only surfaces that squarely face a motion count for it.
"""

from typing import NamedTuple

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.registration.matches import gradient, trust

FEWEST_FACING = 4.0
_FACING_COSINE = 0.5
_CRISP_VARIANCE = 0.06**2


class Support(NamedTuple):
    directions: np.ndarray
    """(6, 6): each row, times a twist, gives the twist's amount of one of six independent motions, in metres."""
    counts: np.ndarray
    """(6,) how many of the points that agree with their planes would leave them under that motion."""
    agreeing: float
    """How many points agree with their planes at all."""

    @property
    def open_directions(self) -> np.ndarray:
        """(K, 6) the `directions` that the scene leaves open."""
        return self.directions[self.counts < FEWEST_FACING]


def support(matches: np.ndarray, scene_size_m: float, stands_for: int = 1) -> Support:
    """`scene_size_m` is a typical range, which weighs turns against shifts. A match counts as `stands_for` points."""
    scale = np.array([1 / scene_size_m] * 3 + [1.0] * 3)
    agreement, moments = _moments(matches)
    motions = np.linalg.eigh(moments * np.outer(scale, scale))[1].T
    counts = _count_facing(matches, agreement, np.ascontiguousarray(motions * scale, np.float32))
    return Support(motions / scale, counts * stands_for, float(agreement.sum()) * stands_for)


@kernel
def _moments(matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    agreement = np.empty(len(matches), np.float32)
    moments = np.zeros((6, 6))
    for i in range(len(matches)):
        match = matches[i]
        # A bush agrees with any pose, so it counts for less than a wall.
        agreement[i] = trust(match.distance, match.variance) * min(1, _CRISP_VARIANCE / match.variance)
        slopes = gradient(match)
        for j in range(6):
            for k in range(6):
                moments[j, k] += agreement[i] * slopes[j] * slopes[k]
    return agreement, moments


@kernel
def _count_facing(matches: np.ndarray, agreement: np.ndarray, twists: np.ndarray) -> np.ndarray:
    counts = np.zeros(6)
    for k in range(6):
        a, b, c, u, v, w = twists[k, 0], twists[k, 1], twists[k, 2], twists[k, 3], twists[k, 4], twists[k, 5]
        total = np.float32(0)
        for i in range(len(matches)):
            match = matches[i]
            x, y, z = match.x, match.y, match.z
            dx, dy, dz = b * z - c * y + u, c * x - a * z + v, a * y - b * x + w
            along = dx * match.nx + dy * match.ny + dz * match.nz
            is_facing = along * along > np.float32(_FACING_COSINE**2) * (dx * dx + dy * dy + dz * dz)
            total += agreement[i] * np.float32(is_facing)
        counts[k] = total
    return counts
