"""Which points of a scan are ground."""

import numpy as np

from deadreckon.lidar.ground.geometric import geometric_ground


def segment_ground(points: np.ndarray) -> np.ndarray:
    """(N, 3+) metres in the sensor's frame, z up → (N,) bool, in the order given."""
    return geometric_ground(np.ascontiguousarray(points, np.float32))
