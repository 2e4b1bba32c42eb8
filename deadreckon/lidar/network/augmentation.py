"""Random changes to a training pair, with its true motion changed to suit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

Spread = tuple[float, float, float]
_NONE = (0.0, 0.0, 0.0)
_BANDS = 128  # of elevation, each about 0.9° near the horizon


class Pair(NamedTuple):
    first: np.ndarray
    """(N, 4), as `Sampling` gives it."""
    second: np.ndarray
    second_from_first: np.ndarray
    """(4, 4)."""
    guess: np.ndarray
    """(4, 4): what steady motion would say of `second_from_first`."""


@dataclass(frozen=True)
class Augmentation:
    """Each spread is a standard deviation along, or about, x, y and z."""

    shift_m: Spread = _NONE
    turn_deg: Spread = _NONE
    """With `shift_m`, a rigid motion of the first scan alone."""
    elevation_deg: float = 0.0
    range_m: float = 0.0
    """Errors of calibration, the same in both scans: a common one, and one that changes from beam to beam."""
    remount: bool = False
    """Mirror, turn, tilt and scale both scans alike, and swap them, as if another sensor drove another way."""
    noise_m: float = 0.0
    """The most noise that is added to a pair's points."""
    guess_shift_m: Spread = _NONE
    guess_turn_deg: Spread = _NONE
    """The error of the worst guesses. Others are down to 50 times better, evenly on a log scale."""

    def __call__(self, pair: Pair, rng: np.random.Generator) -> Pair:
        first, second, truth, _ = pair
        if self.elevation_deg or self.range_m:
            errors = rng.normal(0, [[np.radians(self.elevation_deg)], [self.range_m]], (2, _BANDS + 1))
            errors = (errors[:, :1] + errors[:, 1:] / 2).astype(np.float32)
            first, second = _miscalibrated(first, *errors), _miscalibrated(second, *errors)
        moved = _random_motion(self.shift_m, self.turn_deg, rng)
        first, truth = _transformed(first, moved), truth @ np.linalg.inv(moved)
        doubt = np.exp(rng.uniform(np.log(1 / 50), 0))
        guess = _random_motion(self.guess_shift_m, self.guess_turn_deg, rng, doubt) @ truth
        if self.remount:
            mount = _random_mount(rng)
            first, second = _transformed(first, mount), _transformed(second, mount)
            truth, guess = (mount @ motion @ np.linalg.inv(mount) for motion in (truth, guess))
            if rng.random() < 0.25:
                first, second, truth, guess = second, first, np.linalg.inv(truth), np.linalg.inv(guess)
        if self.noise_m:
            noise_m = np.array([1, 1, 1, 0], np.float32) * (self.noise_m * rng.random() ** 2)
            first, second = (s + rng.standard_normal(s.shape, np.float32) * noise_m for s in (first, second))
        return Pair(first, second, truth, guess)


def _miscalibrated(sample: np.ndarray, elevation_errors: np.ndarray, range_errors_m: np.ndarray) -> np.ndarray:
    x, y, z, is_ground = sample.T
    across = np.sqrt(x * x + y * y) + np.float32(1e-6)
    distance = np.sqrt(across * across + z * z)
    band = ((z / distance + 1) * (_BANDS / 2)).astype(int).clip(0, _BANDS - 1)
    lift, stretch = elevation_errors[band], 1 + range_errors_m[band] / distance
    spread = stretch - lift * z / across
    return np.stack([x * spread, y * spread, z * stretch + lift * across, is_ground], axis=1)


def _transformed(sample: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    linear, shift = np.eye(4, dtype=np.float32), np.zeros(4, np.float32)
    linear[:3, :3], shift[:3] = matrix[:3, :3].T, matrix[:3, 3]
    return sample @ linear + shift


def _random_motion(shift_m: Spread, turn_deg: Spread, rng: np.random.Generator, scale: float = 1.0) -> np.ndarray:
    motion = np.eye(4)
    motion[:3, :3] = Rotation.from_rotvec(rng.normal(0, turn_deg) * scale, degrees=True).as_matrix()
    motion[:3, 3] = rng.normal(0, shift_m) * scale
    return motion


def _random_mount(rng: np.random.Generator) -> np.ndarray:
    mount = np.eye(4)
    turn = Rotation.from_euler("xyz", [*rng.normal(0, 2, 2), rng.uniform(0, 360)], degrees=True)
    mount[:3, :3] = turn.as_matrix() * [1, rng.choice([-1, 1]), 1] * rng.uniform(0.85, 1.15)
    return mount
