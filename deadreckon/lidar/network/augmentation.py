"""Random changes to a training pair that keep its true motion exact."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

Spread = tuple[float, float, float]
_NONE = (0.0, 0.0, 0.0)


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
    remount: bool = False
    """Mirror, turn, tilt and scale both scans alike, and swap them, as if another sensor drove another way."""
    noise_m: float = 0.0
    """The most noise that is added to a pair's points."""
    guess_shift_m: Spread = _NONE
    guess_turn_deg: Spread = _NONE
    """The error of the worst guesses. Others are down to 50 times better, evenly on a log scale."""

    def __call__(self, pair: Pair, rng: np.random.Generator) -> Pair:
        first, second, truth, _ = pair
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
            noise_m = np.float32([1, 1, 1, 0]) * (self.noise_m * rng.random() ** 2)
            first, second = (s + rng.standard_normal(s.shape, np.float32) * noise_m for s in (first, second))
        return Pair(first, second, truth, guess)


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
