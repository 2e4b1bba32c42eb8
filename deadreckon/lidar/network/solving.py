"""The network that solves for the pose: it gives matches and weights to least squares, coarse to fine."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from deadreckon.errors import InputError
from deadreckon.lidar.network.base import Estimate, OdometryNetwork
from deadreckon.lidar.network.clouds import Clouds
from deadreckon.lidar.network.layers import FlowEmbedding, Mask
from deadreckon.lidar.network.least_squares import jacobians, solve
from deadreckon.lidar.network.loss import displacement_m
from deadreckon.lidar.network.motion import Motion
from deadreckon.lidar.network.neighbours import gather, nearest
from deadreckon.lidar.network.surfaces import local_surfaces

_SHAPE_WIDTH = 10
_SMALL_STEP = 0.5
_SCORE_GAIN = 3.0  # Weights must span decades, which unit-sized outputs would take long to reach.


class Sources(NamedTuple):
    """The first scan's points, with all that does not depend on the pose."""

    xyz: Tensor
    axes: Tensor
    jacobian: Tensor
    features: Tensor

    def leading(self, points: int) -> "Sources":
        return Sources(*(part[:, :points] for part in self))


def _log_length(metres: Tensor) -> Tensor:
    """About -2 to 2 for millimetres to metres, of either sign."""
    return (metres.abs() + 0.004).log() * 0.7 + 1.7


class Stage(nn.Module):
    """Match each point to a blend of its neighbours, weigh the gap along each of its axes, and solve."""

    def __init__(self, source_width: int, target_width: int, width: int, neighbours: int, tolerance_m: float) -> None:
        super().__init__()
        self.neighbours, self.tolerance_m = neighbours, tolerance_m
        self.flow = FlowEmbedding(source_width, target_width, 6, width // 2)
        self.attention = nn.Linear(width // 2, 1, bias=False)
        self.mask = Mask(source_width + width // 2 + 9, width, 6)

    def forward(self, sources: Sources, targets: Clouds, motion: Motion) -> tuple[Motion, Tensor]:
        warped = motion.warp(sources.xyz)
        rows = nearest(warped, targets, self.neighbours)
        with torch.autocast(warped.device.type, enabled=False):
            turned_back = (gather(targets.xyz, rows) - warped[:, :, None]).flatten(1, 2) @ motion.rotation()
            offsets = turned_back.unflatten(1, rows.shape[1:]) @ sources.axes.mT
        # An axis may point either way, so the layers see no signs.
        geometry = torch.cat([_log_length(offsets), offsets.abs().clamp(max=4)], dim=-1)
        flow, pairs = self.flow(sources.features, targets.features, rows, geometry)
        shares = (self.attention(pairs).float() * _SCORE_GAIN).softmax(dim=2)
        gaps = (shares * offsets).sum(2)
        scatter = offsets.amax(2) - offsets.amin(2)
        gap_sizes = _log_length(gaps.detach())
        # How well the whole scan fits tells a moving object from a bad guess.
        overall = gap_sizes.mean(1, keepdim=True).expand_as(gaps)
        scores = self.mask(sources.features, flow, gap_sizes, _log_length(scatter), overall).float() * _SCORE_GAIN
        weights, tolerances_m = (
            (scores[..., :3] - 2).sigmoid(),
            self.tolerance_m * (scores[..., 3:] / 4).tanh().mul(3).exp(),
        )
        step, weights = solve(sources.jacobian, gaps, weights, tolerances_m)
        return motion.after(step), weights.sum(-1)


class SolvingNetwork(OdometryNetwork):
    reversible = True

    def __init__(
        self,
        sampling: Mapping[str, Any],
        pyramid: Mapping[str, Any],
        stages: Sequence[Mapping[str, Any]],
        width: int = 48,
        surface_neighbours: int = 16,
    ) -> None:
        """Each stage matches the first scan's leading `points` to the second's pyramid `level`; 0 is its input."""
        super().__init__(sampling, pyramid)
        widths = self.pyramid.widths
        if any(stage["points"] > self.pyramid.points[0] or not 0 <= stage["level"] < len(widths) for stage in stages):
            raise InputError("a stage asks for more points or levels than the pyramid has")
        self.plan = [(stage["points"], stage["level"], stage["tolerance_m"]) for stage in stages]
        self.surface_neighbours = surface_neighbours
        self.context = nn.ModuleList(nn.Linear(level_width, width // 2) for level_width in widths[1:])
        self.stages = nn.ModuleList(
            Stage(width // 2 + _SHAPE_WIDTH, widths[s["level"]], width, s["neighbours"], s["tolerance_m"])
            for s in stages
        )

    def relate(self, first: Sources, second: list[Clouds], guess: Motion) -> Estimate:
        motions = [guess]
        for stage, (points, level, _) in zip(self.stages, self.plan, strict=True):
            motion, weights = stage(first.leading(points), second[level], motions[-1].detach())
            motions.append(motion)
        return Estimate(motions[1:], weights)

    def refine(self, first: Sources, second: Clouds, guess: Motion) -> Estimate | None:
        """The stages on the input alone, so long as each moves the scan by only a part of its tolerance."""
        motions = [guess]
        for stage, (points, level, tolerance_m) in zip(self.stages, self.plan, strict=True):
            if level == 0:
                motion, weights = stage(first.leading(points), second, motions[-1])
                if displacement_m(motion, motions[-1]).max() > _SMALL_STEP * tolerance_m:
                    return None
                motions.append(motion)
        return Estimate(motions[1:], weights) if motions[1:] else None

    def as_first(self, levels: list[Clouds]) -> Sources:
        xyz = levels[1].xyz
        axes, spreads_m = local_surfaces(xyz, levels[0], self.surface_neighbours)
        context = self.context[-1](levels[-1].features)
        for depth in range(len(levels) - 2, 0, -1):
            above = gather(context, nearest(levels[depth].xyz, levels[depth + 1], 1))[:, :, 0]
            context = self.context[depth - 1](levels[depth].features) + above
        range_m = xyz.square().sum(-1, keepdim=True).sqrt() + 1e-6
        facing = (axes[:, :, :2] * (xyz / range_m)[:, :, None]).sum(-1).abs()
        is_ground = levels[0].features[:, : xyz.shape[1]]
        shape = [_log_length(spreads_m), axes[..., 2].abs() * 2 - 1, facing * 2 - 1, (range_m / 20).log(), is_ground]
        return Sources(xyz, axes, jacobians(xyz, axes), torch.cat([context * 0.5, *shape], dim=-1))
