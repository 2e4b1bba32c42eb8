"""Sensor presets, and the cleaning that every scan gets."""

import math
from dataclasses import dataclass

import numpy as np

from deadreckon.errors import InputError
from deadreckon.jit import kernel

MAX_POINTS = 20_000_000
_KITTI_ELEVATION_DEG = 0.205


@dataclass(frozen=True)
class Sensor:
    elevation_correction_deg: float = 0.0
    """Every point is raised by this angle."""
    clockwise_sweep_s: float | None = None
    """If set, a point's time follows from its azimuth: a sweep takes this long, clockwise from straight behind."""


PRESETS = {
    "generic": Sensor(),
    "kitti": Sensor(_KITTI_ELEVATION_DEG),
    "kitti_raw": Sensor(_KITTI_ELEVATION_DEG, clockwise_sweep_s=0.1036),
}


def find_sensor(sensor: Sensor | str | None) -> Sensor:
    """The preset of that name. None is `generic`, which corrects nothing."""
    if isinstance(sensor, Sensor):
        return sensor
    name = "generic" if sensor is None else str(sensor).lower()
    if name not in PRESETS:
        raise InputError(f"unknown sensor {sensor!r}: choose from {', '.join(PRESETS)}; most sensors need no preset")
    return PRESETS[name]


def correct_points(points: np.ndarray, sensor: Sensor | str | None) -> np.ndarray:
    """(N, 3+) points → (M, 3) float32 with the sensor's correction, less the NaN, infinite and zero ones."""
    return correct_and_index(points, sensor)[0]


def correct_and_index(points: np.ndarray, sensor: Sensor | str | None) -> tuple[np.ndarray, np.ndarray]:
    """As `correct_points`, and the (M,) rows of `points` that were kept."""
    points = _checked(points)
    corrected, kept = np.empty((len(points), 3), np.float32), np.empty(len(points), np.int32)
    count = _copy_returns(points, corrected, kept)
    if angle := math.radians(find_sensor(sensor).elevation_correction_deg):
        _raise_elevation(corrected[:count].reshape(-1), np.float32(math.cos(angle)), np.float32(math.sin(angle)))
    return corrected[:count], kept[:count]


def _checked(points: np.ndarray) -> np.ndarray:
    try:
        points = np.asarray(points)
    except (ValueError, TypeError) as error:
        raise InputError(f"points must be an (N, 3) array of numbers ({error})") from error
    if points.shape == (0,):
        return np.empty((0, 3), np.float32)
    if points.ndim != 2 or points.shape[1] < 3 or points.dtype.kind not in "fiu":
        raise InputError(f"points must be numbers of shape (N, 3) or wider, not {points.dtype} of shape {points.shape}")
    if 0 < len(points) <= 6 and points.shape[1] > 64:
        raise InputError(f"points of shape {points.shape} look transposed: give one point a row")
    if len(points) > MAX_POINTS:
        raise InputError(f"a scan of {len(points):,} points is over the limit of {MAX_POINTS:,}")
    return points if points.dtype in (np.float32, np.float64) else points[:, :3].astype(np.float32)


@kernel
def _copy_returns(points: np.ndarray, returns: np.ndarray, kept: np.ndarray) -> int:
    count = 0
    for i in range(len(points)):
        x, y, z = np.float32(points[i, 0]), np.float32(points[i, 1]), np.float32(points[i, 2])
        if 0 < x * x + y * y + z * z < np.inf:
            returns[count, 0], returns[count, 1], returns[count, 2] = x, y, z
            kept[count] = i
            count += 1
    return count


@kernel
def _raise_elevation(xyz: np.ndarray, cosine: np.float32, sine: np.float32) -> None:
    """In place, on flat coordinates: a stride that the compiler knows lets it vectorise."""
    for i in range(len(xyz) // 3):
        x, y, z = xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]
        horizontal = np.sqrt(x * x + y * y)
        shrink = cosine - sine * z / max(horizontal, np.float32(1e-6))
        xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2] = x * shrink, y * shrink, z * cosine + horizontal * sine
