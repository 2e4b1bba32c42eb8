"""The dueling Q-network that guesses the opponent's action from depth frames."""

from collections.abc import Sequence

import torch
from torch import nn

from deadreckon.netcode.action_guess import ACTIONS

_CONVOLUTIONS = ((8, 4, 2), (4, 2, 1), (3, 2, 1))
"""Kernel, stride and padding."""


class QNetwork(nn.Module):
    def __init__(self, frame_size: Sequence[int], frames: int, channels: Sequence[int], hidden: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, shape in zip([frames, *channels], channels, _CONVOLUTIONS, strict=False):
            layers += [nn.Conv2d(before, after, *shape), nn.ReLU(inplace=True)]
        self.trunk = nn.Sequential(*layers, nn.Flatten())
        with torch.no_grad():
            width = self.trunk(torch.zeros(1, frames, frame_size[1], frame_size[0])).shape[1]
        self.value = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.advantage = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, ACTIONS))
        for layer in self.trunk:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(layer.get_parameter("bias"))

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        """(B, M, height, width) uint8, newest last → (B, ACTIONS)."""
        features = self.trunk(_changes(frames))
        advantage = self.advantage(features)
        return self.value(features) + advantage - advantage.mean(dim=1, keepdim=True)


def _changes(frames: torch.Tensor) -> torch.Tensor:
    """The same frames as the newest one and the changes between them, which are what shows movement.

    A step sideways changes the depth at the opponent's edge by a hundred levels, and a step closer changes it by
    one. The root brings the two within reach of each other.
    """
    depth = frames.float()
    change = depth.diff(dim=1)
    planes = torch.cat([change.mul_(change.abs().clamp_(min=1).rsqrt_()), depth[:, -1:] / 512], dim=1)
    return planes.contiguous(memory_format=torch.channels_last)
