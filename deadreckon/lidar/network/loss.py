"""The pose loss, which learns how to weigh translation against rotation."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from deadreckon.lidar.network.motion import Motion

_LEVER_M = 20.0


def pose_errors(estimate: Motion, truth: Motion) -> tuple[Tensor, Tensor]:
    """(B,) each: the translations' L1 distance, and the quaternions' L2 distance, `q` and `−q` being one rotation."""
    q_error = torch.minimum((truth.q - estimate.q).norm(dim=-1), (truth.q + estimate.q).norm(dim=-1))
    return (truth.t - estimate.t).abs().sum(-1), q_error


def displacement_m(estimate: Motion, truth: Motion) -> Tensor:
    """(B,): one figure for a pose's error. It adds the step's to how far the turn's moves a point 20 m away."""
    return (truth.t - estimate.t).norm(dim=-1) + 2 * _LEVER_M * pose_errors(estimate, truth)[1]


class PoseLoss(nn.Module):
    def __init__(self, level_weights: Sequence[float] = (0.8, 0.4, 0.2), s_x: float = 0.0, s_q: float = -2.5) -> None:
        """`level_weights` starts with the first, coarsest pose."""
        super().__init__()
        self.level_weights = list(level_weights)
        self.s_x = nn.Parameter(torch.tensor(float(s_x)))
        self.s_q = nn.Parameter(torch.tensor(float(s_q)))

    def forward(self, estimates: Sequence[Motion], truth: Motion) -> Tensor:
        total = torch.zeros_like(self.s_x)
        for weight, estimate in zip(self.level_weights[: len(estimates)], estimates, strict=True):
            t_error, q_error = pose_errors(estimate, truth)
            level = t_error.mean() * (-self.s_x).exp() + self.s_x + q_error.mean() * (-self.s_q).exp() + self.s_q
            total = total + weight * level
        return total
