"""The patent's network: a first pose from the coarsest level and two refinements, each from fully connected heads."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from deadreckon.lidar.network.base import Estimate, OdometryNetwork
from deadreckon.lidar.network.clouds import Clouds
from deadreckon.lidar.network.layers import FlowEmbedding, Mask, SetUpConv, shared_mlp
from deadreckon.lidar.network.motion import Motion
from deadreckon.lidar.network.neighbours import gather, nearest

_SCENE_M = 15.0
_UPCONV_NEIGHBOURS = 4
_EVIDENCE_GAIN = 4.0
_TURN_SCALE = 0.03  # A scan's turn is small beside its step, and the heads' outputs should be of one size.


class PoseHeads(nn.Module):
    def __init__(self, in_width: int, width: int = 256) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(in_width, width), nn.ReLU())
        self.t, self.q = nn.Linear(width, 3), nn.Linear(width, 4)
        for parameter in (*self.t.parameters(), *self.q.parameters()):
            parameter.data *= 0.1

    def forward(self, pooled: Tensor) -> Motion:
        with torch.autocast(pooled.device.type, enabled=False):
            hidden = self.hidden(pooled.float())
            q = self.q(hidden) * _TURN_SCALE + hidden.new_tensor([0, 0, 0, 1])
            return Motion(functional.normalize(q, dim=-1), self.t(hidden))


class Stage(nn.Module):
    """Embed the flow at one level, join the coarser embedding if there is one, pool under the mask, regress."""

    def __init__(
        self, level_width: int, width: int, neighbours: int, scale_m: float, refines: bool, mask: bool
    ) -> None:
        super().__init__()
        self.neighbours, self.scale_m = neighbours, scale_m
        self.flow = FlowEmbedding(level_width, level_width, 10, width)
        self.upconv = SetUpConv(width, width, _UPCONV_NEIGHBOURS, 2 * scale_m) if refines else None
        self.join = shared_mlp(level_width + width * (1 + refines), 2 * width, width)
        self.mask = Mask(level_width + width, width, width + 6) if mask else None
        self.heads = PoseHeads(width + 6)

    def forward(
        self, first: Clouds, warped: Tensor, second: Clouds, coarser: Clouds | None
    ) -> tuple[Motion, Clouds, Tensor]:
        """The motion still left after the warp, the first scan with its embedding, and the mask's (B, N) weights."""
        rows = nearest(warped, second, self.neighbours)
        geometry = self._geometry(warped, gather(second.xyz, rows))
        flow, _ = self.flow(first.features, second.features, rows, geometry)
        parts = [first.features, flow] + ([self.upconv(first.xyz, coarser)] if self.upconv else [])
        embedding = self.join(torch.cat(parts, dim=-1))
        # The mean flow and its moment are pooled too. They grow with the motion, so the heads learn far sooner.
        evidence = torch.cat([embedding, geometry[..., :6].mean(2) * (_EVIDENCE_GAIN * self.scale_m)], dim=-1)
        scores = self.mask(first.features, embedding) if self.mask else torch.zeros_like(evidence)
        weights = scores.softmax(dim=1)
        return self.heads((weights * evidence).sum(1)), first._replace(features=embedding), weights.mean(-1)

    def _geometry(self, points: Tensor, neighbours: Tensor) -> Tensor:
        """A displacement alone cannot tell a turn from a step, so its place and its moment come with it."""
        flow = (neighbours - points[:, :, None]) * (4 / self.scale_m)
        place = (points / _SCENE_M)[:, :, None].expand_as(flow)
        return torch.cat([flow, torch.linalg.cross(place, flow), flow.norm(dim=-1, keepdim=True), place], dim=-1)


class RegressingNetwork(OdometryNetwork):
    def __init__(
        self,
        sampling: Mapping[str, Any],
        pyramid: Mapping[str, Any],
        width: int = 64,
        flow_neighbours: Sequence[int] = (16, 8, 6),
        refinement: bool = True,
        mask: bool = True,
    ) -> None:
        super().__init__(sampling, pyramid)
        widths, radii_m = self.pyramid.widths[::-1], self.pyramid.radii_m[::-1]
        self.stages = nn.ModuleList(
            Stage(widths[n], width, flow_neighbours[n], radii_m[n], refines=n > 0, mask=mask)
            for n in range(3 if refinement else 1)
        )

    def relate(self, first: list[Clouds], second: list[Clouds], guess: Motion) -> Estimate:
        """The patent's network sees the two scans alone, so `guess` goes unused."""
        motion, embedding, weights = self.stages[0](first[-1], first[-1].xyz, second[-1], None)
        motions = [motion]
        for stage, ours, theirs in zip(self.stages[1:], first[-2::-1], second[-2::-1], strict=False):
            # Each stage answers for the error that it is handed, which trains faster than sharing the blame.
            motion = motions[-1].detach()
            step, embedding, weights = stage(ours, motion.warp(ours.xyz), theirs, embedding)
            motions.append(step.after(motion))
        return Estimate(motions, weights)
