"""A trained network, as `Odometry` runs it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from deadreckon.errors import InputError
from deadreckon.lidar.network.base import Estimate, OdometryNetwork
from deadreckon.lidar.network.clouds import Clouds, stack_clouds
from deadreckon.lidar.network.motion import Motion
from deadreckon.lidar.network.sampling import FEWEST_POINTS
from deadreckon.lidar.network.stored import KIND, build_network, model_path
from deadreckon.model_folder import load_model
from deadreckon.torch_weights import ready_network


@dataclass
class Frame:
    """One scan, and what a network has made of it. Along a drive nothing is computed twice, or before it is needed."""

    network: OdometryNetwork
    cloud: Clouds
    has_been_first: bool = False

    @cached_property
    def levels(self) -> list[Clouds]:
        return self.network.pyramid(self.cloud)

    @cached_property
    def as_first(self) -> Any:
        self.has_been_first = True
        return self.network.as_first(self.levels)


class NetworkMatcher:
    def __init__(self, network: OdometryNetwork) -> None:
        self.network, self.range_m = network.eval(), network.sampling.range_m
        self._device = next(network.parameters()).device

    @staticmethod
    def load(method: str | Path) -> "NetworkMatcher":
        folder = model_path(method)
        stored = load_model(folder, KIND)
        try:
            return NetworkMatcher(ready_network(lambda: build_network(stored.settings), stored))
        except InputError as error:
            raise InputError(f"{folder}: {error}") from error

    def prepare(self, points: np.ndarray) -> Frame | None:
        sample = self.network.sampling(points)
        if len(sample) < FEWEST_POINTS:
            return None
        return Frame(self.network, stack_clouds([sample], self.network.sampling.points).to(self._device))

    def judged_points(self, first: Frame, second: Frame, guess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (N, 3) points of the first scan that the mask judged, and their (N,) weights."""
        cloud = first.cloud
        weights = self._estimate(first, second, np.linalg.inv(guess)).weights[0, : cloud.counts[0]].cpu().numpy()
        return cloud.xyz[0, : len(weights)].cpu().numpy(), weights

    def match(self, previous: Frame, current: Frame, guess: np.ndarray) -> np.ndarray | None:
        """If it may, every other scan comes first in both its pairs: that is less work, and its errors then cancel."""
        if self.network.reversible and not previous.has_been_first:
            return self._second_from_first(current, previous, guess)
        return np.linalg.inv(self._second_from_first(previous, current, np.linalg.inv(guess)))

    def _second_from_first(self, first: Frame, second: Frame, guess: np.ndarray) -> np.ndarray:
        return self._estimate(first, second, guess).motions[-1].matrix()[0].cpu().numpy()

    @torch.inference_mode()
    def _estimate(self, first: Frame, second: Frame, second_from_first: np.ndarray) -> Estimate:
        guess = Motion.from_matrix(torch.from_numpy(second_from_first)[None].to(self._device))
        refined = self.network.refine(first.as_first, second.cloud, guess)
        return refined or self.network.relate(first.as_first, second.levels, guess)
