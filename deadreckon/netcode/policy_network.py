"""The network of a `Policy`, for training."""

import torch
from torch import nn

from deadreckon.netcode.policy import CHOICES, FEATURES

_HEAD_SIZES = [len(choices) for choices in CHOICES]


class Perceptron(nn.Sequential):
    """`Motion.features` → `outputs` numbers."""

    def __init__(self, hidden: int, outputs: int) -> None:
        layers = (
            nn.Linear(FEATURES, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, outputs),
        )
        super().__init__(*layers)


class PolicyNetwork(Perceptron):
    """A score for each choice of each of forward, side and turn."""

    def __init__(self, hidden: int) -> None:
        super().__init__(hidden, sum(_HEAD_SIZES))

    def heads(self, features: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self(features).split(_HEAD_SIZES, dim=-1)

    def score(self, features: torch.Tensor, choices: torch.Tensor) -> torch.Tensor:
        """(...) the summed scores of (..., 3) choices."""
        return _picked(self.heads(features), choices)

    def log_probability(self, features: torch.Tensor, choices: torch.Tensor) -> torch.Tensor:
        return _picked(tuple(head.log_softmax(dim=-1) for head in self.heads(features)), choices)


def _picked(heads: tuple[torch.Tensor, ...], choices: torch.Tensor) -> torch.Tensor:
    return torch.cat([head.gather(-1, choices[..., key, None]) for key, head in enumerate(heads)], dim=-1).sum(dim=-1)
