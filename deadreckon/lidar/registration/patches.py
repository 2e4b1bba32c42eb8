"""A voxel's running mean and scatter, and the patch of plane that they describe."""

import math
from typing import Any

import numpy as np

from deadreckon.jit import kernel

VOXEL = np.dtype(
    [("key", "i8"), ("x", "f8"), ("y", "f8"), ("z", "f8")]
    + [(name, "f4") for name in ("count", "fitted_count", "variance", "nx", "ny", "nz")]
    + [(name, "f4") for name in ("xx", "xy", "xz", "yy", "yz", "zz")],
    align=True,
)

_FEWEST_POINTS = 5
_MOST_POINTS = 200
_REFIT_GROWTH = 1.2
# As shares of the voxel's size. Narrower points are one beam's line, about which a plane could lie at any angle.
_LEAST_WIDTH = 0.1
_PRIOR_THICKNESS = 0.03


@kernel
def add_point(voxel: Any, x: float, y: float, z: float) -> None:
    """A full voxel stays as it is, so that a sensor at rest cannot drag the map along."""
    if voxel.count < _MOST_POINTS:
        # Welford's update, which keeps its precision however far the drive has gone.
        voxel.count += 1
        dx, dy, dz, share = x - voxel.x, y - voxel.y, z - voxel.z, 1 / voxel.count
        voxel.x += dx * share
        voxel.y += dy * share
        voxel.z += dz * share
        voxel.xx += dx * dx * (1 - share)
        voxel.xy += dx * dy * (1 - share)
        voxel.xz += dx * dz * (1 - share)
        voxel.yy += dy * dy * (1 - share)
        voxel.yz += dy * dz * (1 - share)
        voxel.zz += dz * dz * (1 - share)


@kernel
def plane_variance(voxel: Any, size_m: float) -> float:
    """Of the points about the voxel's plane, which is fitted anew if it is stale. Infinite if there is no plane."""
    if voxel.count < _FEWEST_POINTS:
        return np.inf
    if voxel.count > _REFIT_GROWTH * voxel.fitted_count:
        _fit(voxel, size_m)
    return voxel.variance


@kernel
def _fit(voxel: Any, size_m: float) -> None:
    count = voxel.fitted_count = voxel.count
    # The closed form for the eigenvalues of a symmetric 3×3 matrix.
    mean = (np.float64(voxel.xx) + voxel.yy + voxel.zz) / 3
    xx, yy, zz = voxel.xx - mean, voxel.yy - mean, voxel.zz - mean
    xy, xz, yz = np.float64(voxel.xy), np.float64(voxel.xz), np.float64(voxel.yz)
    spread = math.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-12
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    cosine = math.cos(math.acos(min(max(determinant / (2 * spread**3), -1.0), 1.0)) / 3)
    offset = math.sqrt(3 * max(1 - cosine * cosine, 0.0))
    least, middle = mean - spread * (cosine + offset), mean - spread * (cosine - offset)

    voxel.variance = np.inf
    if middle > max(count * (_LEAST_WIDTH * size_m) ** 2, least):
        voxel.nx, voxel.ny, voxel.nz = _axis(voxel, least)
        voxel.variance = (least + (_PRIOR_THICKNESS * size_m) ** 2) / (count - 3)


@kernel
def _axis(voxel: Any, eigenvalue: float) -> tuple[float, float, float]:
    """The scatter's eigenvector: the longest column of the adjugate of (scatter − eigenvalue)."""
    xx, yy, zz = voxel.xx - eigenvalue, voxel.yy - eigenvalue, voxel.zz - eigenvalue
    xy, xz, yz = np.float64(voxel.xy), np.float64(voxel.xz), np.float64(voxel.yz)
    a, b, c = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    ab, ac, bc = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
    x, y, z = (a, ab, ac) if abs(a) > max(abs(b), abs(c)) else (ab, b, bc) if abs(b) > abs(c) else (ac, bc, c)
    scale = 1 / math.sqrt(x * x + y * y + z * z + 1e-60)
    return x * scale, y * scale, z * scale
