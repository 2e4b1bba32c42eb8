"""The dueling Q-network that guesses the opponent's action from depth frames."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from deadreckon.netcode.action_guess import ACTIONS


class QNetwork(nn.Module):
    """`frame_size` is width and height, and each of `convolutions` is channels, kernel and stride.

    With a `gaze`, it sees only that share of the width and height, around the opponent. The opponent fills under 1% of
    a frame, so this spares a CPU most of the work, and the network learning each move anew in every part of the view.
    """

    def __init__(
        self,
        frame_size: Sequence[int],
        frames: int,
        convolutions: Sequence[Sequence[int]],
        hidden: int,
        gaze: float | None = None,
    ) -> None:
        super().__init__()
        self._gaze = gaze and [max(round(gaze * pixels), 1) for pixels in frame_size]
        planes = self._planes(torch.zeros(1, frames, frame_size[1], frame_size[0], dtype=torch.uint8))
        layers: list[nn.Module] = []
        before = planes.shape[1]
        for channels, kernel, stride in convolutions:
            layers += [nn.Conv2d(before, channels, kernel, stride, padding=kernel // 2), nn.ReLU(inplace=True)]
            before = channels
        self.trunk = nn.Sequential(*layers, nn.Flatten())
        with torch.no_grad():
            width = self.trunk(planes).shape[1]
        self.value = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.advantage = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, ACTIONS))
        for layer in self.trunk:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(layer.get_parameter("bias"))

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        """(B, M, height, width) uint8, newest last → (B, ACTIONS)."""
        features = self.trunk(self._planes(frames))
        advantage = self.advantage(features)
        return self.value(features) + advantage - advantage.mean(dim=1, keepdim=True)

    def _planes(self, frames: torch.Tensor) -> torch.Tensor:
        """The changes from frame to frame, of each pixel and of each row's nearest; the newest frame; the bearings.

        A step sideways changes the depth at the opponent's edge by tens of levels, which would drown the one level of
        a step closer. So that has planes of its own, and a root brings the two within reach of each other.
        """
        width = frames.shape[-1]
        columns = torch.arange(width, device=frames.device)
        if self._gaze:
            frames, columns = _around_opponent(frames, *self._gaze)
        depth = frames.float()
        change, newest = depth.diff(dim=1), depth[:, -1:] / 128 - 0.5
        approach = depth.amin(dim=3, keepdim=True).diff(dim=1).clamp_(-5, 5).expand_as(change)
        bearing = ((2 * columns + 1) / width - 1).expand_as(newest)
        planes = torch.cat([change.mul_(change.abs().clamp_(min=1).rsqrt_()) / 2, approach, newest, bearing], dim=1)
        return planes.contiguous(memory_format=torch.channels_last)


def _around_opponent(frames: torch.Tensor, width: int, height: int) -> tuple[torch.Tensor, torch.Tensor]:
    """(B, M, height, width) cut from the same place in each frame, and its (B, 1, 1, width) columns.

    The opponent is what stands out most from its surroundings, just under the horizon of the newest frame.
    """
    horizon = frames.shape[2] // 2
    sums = functional.pad(frames[:, -1, horizon].float(), (17, 16), mode="replicate").cumsum(dim=1)
    mean_of_5, mean_of_33 = (sums[:, 19:-14] - sums[:, 14:-19]) / 5, (sums[:, 33:] - sums[:, :-33]) / 33
    centre = (mean_of_5 - mean_of_33).argmin(dim=1, keepdim=True)
    columns = (centre + torch.arange(width, device=frames.device) - width // 2).clamp_(0, frames.shape[3] - 1)
    band = frames[:, :, horizon - height // 3 :][:, :, :height]  # Most of a player is below the eye.
    return band.gather(3, columns[:, None, None].expand(*band.shape[:3], width)), columns[:, None, None]
