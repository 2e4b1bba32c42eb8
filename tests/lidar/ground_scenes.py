"""Small labelled scenes for the ground segmenters."""

import functools

import numpy as np

from deadreckon.lidar.simulator import Drive, DriveSpec

ROAD, BUILDING = 40, 50


@functools.cache
def simulated(beams=64):
    """A town that no tuning or training has seen."""
    points, _, classes = Drive(DriveSpec(9500, "town", beams, scans=1, columns=900)).scan(0)
    return points, classes


def disc(height=lambda x, y: 0 * x, count=30_000):
    """Ground 1.7 m under the sensor, thinning out with range."""
    rng = np.random.default_rng(0)
    range_m, bearing = 3 * 12 ** rng.random(count), rng.uniform(0, 2 * np.pi, count)
    x, y = range_m * np.cos(bearing), range_m * np.sin(bearing)
    return np.column_stack([x, y, height(x, y) - 1.7 + rng.normal(0, 0.01, count)]).astype(np.float32)


def block(low, high, count=3000):
    return np.random.default_rng(1).uniform(low, high, (count, 3)).astype(np.float32)


def yard():
    """Points with reflectance, and classes: flat ground and a wall."""
    points = np.vstack([disc(count=4000), block((8, -6, -1.3), (8.05, 6, 2), 1000)])
    return np.column_stack([points, np.full(5000, 0.3, np.float32)]), np.repeat([ROAD, BUILDING], [4000, 1000])


def write_labelled(scan_path, labels_path):
    points, classes = yard()
    for path, values in ((scan_path, points), (labels_path, (classes | 7 << 16).astype("<u4"))):
        path.parent.mkdir(parents=True, exist_ok=True)
        values.tofile(path)
