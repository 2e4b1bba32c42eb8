"""Pairs of prepared scans, in an order and with an augmentation that depend on nothing but the seed and the epoch."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset

from deadreckon.errors import InputError
from deadreckon.lidar.network.augmentation import Augmentation, Pair
from deadreckon.lidar.network.clouds import Clouds, stack_clouds
from deadreckon.lidar.network.motion import Motion
from deadreckon.lidar.network.prepared import PreparedDrive
from deadreckon.lidar.network.sampling import FEWEST_POINTS


class PairBatch(NamedTuple):
    first: Clouds
    second: Clouds
    truth: Motion
    guess: Motion


def collate_pairs(pairs: Sequence[Pair], points: int) -> PairBatch:
    firsts, seconds, *motions = zip(*pairs, strict=True)
    truth, guess = (Motion.from_matrix(torch.from_numpy(np.stack(matrices))) for matrices in motions)
    return PairBatch(stack_clouds(firsts, points), stack_clouds(seconds, points), truth, guess)


@functools.lru_cache(maxsize=2)
def _order(seed: int, lap: int, pairs: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, lap]).permutation(pairs)


class ScanPairs(Dataset[Pair]):
    """Scans that are `gaps` apart. Indexes go on past the length, each pass in a new order."""

    def __init__(
        self,
        drives: Sequence[PreparedDrive],
        gaps: Sequence[int] = (1,),
        augmentation: Augmentation | None = None,
        seed: int = 0,
    ) -> None:
        self._drives, self._augmentation, self._seed = drives, augmentation, seed
        self._pairs = np.array(
            [
                (number, scan, scan + gap)
                for number, drive in enumerate(drives)
                for gap in gaps
                for scan in range(len(drive.counts) - gap)
                if min(drive.counts[scan], drive.counts[scan + gap]) >= FEWEST_POINTS
            ]
        )
        if not len(self._pairs):
            raise InputError(f"a split has no two scans in a row that keep {FEWEST_POINTS} points or more")

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, index: int) -> Pair:
        lap, place = divmod(index, len(self))
        number, first, second = self._pairs[_order(self._seed, lap, len(self))[place]]
        drive = self._drives[number]
        poses = drive.world_from_sensor
        gap = second - first
        # A drive's first pair has no motion before it, and borrows the next one, which is as far off.
        before = first - gap if first >= gap else min(second, len(poses) - 1 - gap)
        truth, guess = (np.linalg.solve(poses[start + gap], poses[start]) for start in (first, before))
        pair = Pair(drive.sample(first), drive.sample(second), truth, guess)
        return self._augmentation(pair, np.random.default_rng([self._seed, 1, index])) if self._augmentation else pair
