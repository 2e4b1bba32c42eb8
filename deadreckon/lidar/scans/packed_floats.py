"""`.bin` scans: float32 points with no header, so the number of floats a point must be told from the values."""

from pathlib import Path

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.scans.scan import check_point_count

_WIDTHS = (3, 4, 5, 6)
_BLOCK = 60  # Floats in which a whole number of points of every width fits.
_SAMPLED_BLOCKS = 100
_CLEAR_EVIDENCE = 30.0  # In twice the log-likelihood; a width with no real support gains about 1 a column.


def usual_width(path: Path) -> int:
    return 5 if path.name.lower().endswith(".pcd.bin") else 4


def read_packed_floats(path: Path, expected_width: int) -> np.ndarray:
    """(N, width) float32. The width is the expected one unless the values clearly have another."""
    size = path.stat().st_size
    check_point_count(size // (4 * expected_width), path)
    values = np.fromfile(path, dtype="<f4")
    width = _evident_width(values, expected_width)
    points = values[: len(values) // width * width].reshape(-1, width)
    if not _look_like_metres(points):
        raise InputError(f"{path}: it is not a scan of float32 x, y, z in metres")
    if size % (4 * width):
        raise InputError(f"{path}: it is cut short: {size:,} bytes are no whole number of points of {width} floats")
    return points


def _evident_width(values: np.ndarray, expected: int) -> int:
    """Cut at the true width, columns differ in size and sign; cut at another, each is a blend of them all."""
    blocks = values[: len(values) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    sample = blocks[:: len(blocks) // _SAMPLED_BLOCKS + 1].ravel() if len(blocks) else values
    if not len(sample):
        return expected
    sample = np.where(np.isfinite(sample), sample, 0).astype(float)
    traits = np.stack([np.log1p(np.abs(sample)), sample < 0, sample == np.floor(sample)])
    squares = np.square(traits).mean(axis=1)
    means_in_block = traits.reshape(len(traits), -1, min(len(sample), _BLOCK)).mean(axis=1)

    def cost(width: int) -> float:
        column_means = means_in_block.reshape(len(traits), -1, width).mean(axis=1)
        unexplained = squares - np.square(column_means).mean(axis=1) + 1e-3
        return len(sample) * np.log(unexplained).sum() + _CLEAR_EVIDENCE * (width != expected) + 2 * len(traits) * width

    return min((width for width in _WIDTHS if len(sample) % width == 0), key=cost, default=expected)


def _look_like_metres(points: np.ndarray) -> bool:
    """Text, integers and float64 read as float32 give mostly absurd magnitudes."""
    sample = points[:: len(points) // 500 + 1, :3]
    reach = np.abs(sample[np.isfinite(sample).all(axis=1)]).max(axis=1)
    reach = reach[reach > 0]
    return bool(np.count_nonzero((reach > 1e-3) & (reach < 1e5)) >= 0.8 * len(reach))
