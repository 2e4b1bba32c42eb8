"""A trained network, as `Odometry` runs it."""

from pathlib import Path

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


class NetworkMatcher:
    """A frame is a scan's pyramid, so that along a drive each is computed once."""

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

    @torch.inference_mode()
    def prepare(self, points: np.ndarray) -> list[Clouds] | None:
        sample = self.network.sampling(points)
        if len(sample) < FEWEST_POINTS:
            return None
        return self.network.pyramid(stack_clouds([sample], self.network.sampling.points).to(self._device))

    @torch.inference_mode()
    def estimate(self, previous: list[Clouds], current: list[Clouds], guess: np.ndarray) -> Estimate:
        current_from_previous = torch.from_numpy(np.linalg.inv(guess))[None].to(self._device)
        return self.network.relate(previous, current, Motion.from_matrix(current_from_previous))

    def judged_points(
        self, first: list[Clouds], second: list[Clouds], guess: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (N, 3) points of the first scan that the mask judged, and their (N,) weights."""
        weights = self.estimate(first, second, guess).weights[0, : first[0].counts[0]].cpu().numpy()
        return first[0].xyz[0, : len(weights)].cpu().numpy(), weights

    def match(self, previous: list[Clouds], current: list[Clouds], guess: np.ndarray) -> np.ndarray | None:
        return np.linalg.inv(self.estimate(previous, current, guess).motions[-1].matrix()[0].cpu().numpy())
