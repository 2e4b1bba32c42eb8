"""What a network's mask makes of one scan of a drive."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from deadreckon.lidar.network.matcher import NetworkMatcher
from deadreckon.lidar.posed_drives import PosedDrive

_SCAN = 1  # A recording's first scan may not be deskewed.


class MaskedScan(NamedTuple):
    xyz: np.ndarray
    """(N, 3): the points that the mask judged."""
    weights: np.ndarray
    moving: np.ndarray
    """(M, 3): those of the whole scan that are known to move."""


def masked_scan(matcher: NetworkMatcher, drive: PosedDrive) -> MaskedScan | None:
    """The drive's second scan, matched to its third. None if either is of no use."""
    scans = list(islice(drive.posed_points(), _SCAN, _SCAN + 2))
    frames = [frame for points, _ in scans if (frame := matcher.prepare(points))]
    if len(frames) < 2:
        return None
    xyz, weights = matcher.judged_points(frames[0], frames[1], np.linalg.solve(scans[0][1], scans[1][1]))
    return MaskedScan(xyz, weights, drive.moving_points(_SCAN))
