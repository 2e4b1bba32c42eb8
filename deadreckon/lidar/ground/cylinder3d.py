"""Cylinder3D (Zhu et al., CVPR 2021), with two classes: ground and the rest."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu_

from deadreckon.errors import InputError
from deadreckon.lidar.ground.cylinder import POINT_FEATURES, Cylinder, Level, Voxels
from deadreckon.lidar.ground.geometric import geometric_ground
from deadreckon.lidar.ground.plane import level_from_sensor, levelled
from deadreckon.lidar.ground.sparse import Convolution, Down, Up

_STRAY_SHARE = 0.05
_REACH_M = np.array([256, 256, 16], np.float32)  # Further out, the network has seen nothing and would only guess.


class Logits(NamedTuple):
    """Of being ground."""

    points: Tensor
    voxels: Tensor


class AsymmetricBlock(nn.Module):
    """Two paths, each a radial and a tangential upright kernel, in opposite orders."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.firsts = nn.ModuleList(Convolution(width, kernel) for kernel in ("313", "133"))
        self.seconds = nn.ModuleList(Convolution(width, kernel) for kernel in ("133", "313"))

    def forward(self, values: Tensor, level: Level) -> Tensor:
        paths = zip(self.firsts, self.seconds, strict=True)
        return leaky_relu_(sum((second(leaky_relu_(first(values, level)), level) for first, second in paths), values))


class ContextBlock(nn.Module):
    """Dimension-decomposed context: a gate along each axis."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gates = nn.ModuleList(Convolution(width, kernel) for kernel in ("311", "131", "113"))

    def forward(self, values: Tensor, level: Level) -> Tensor:
        return values * sum(gate(values, level).sigmoid() for gate in self.gates)


class Cylinder3D(nn.Module):
    def __init__(self, cylinder: Mapping[str, Any], point_widths: Sequence[int], widths: Sequence[int]) -> None:
        """`point_widths` are the per-point MLP's, and `widths` those of the voxels' levels, fine to coarse."""
        super().__init__()
        if not (point_widths and widths and all(isinstance(n, int) and n > 0 for n in (*point_widths, *widths))):
            raise InputError(f"point_widths and widths must list positive whole numbers: {point_widths}, {widths}")
        self.cylinder = Cylinder(**cylinder)
        point_width, width = point_widths[-1], widths[0]
        self.point_mlp = nn.Sequential(*(_dense(*pair) for pair in pairwise([POINT_FEATURES, *point_widths])))
        self.compress = _dense(point_width, width)
        self.encoder = nn.ModuleList(map(AsymmetricBlock, widths))
        self.downs = nn.ModuleList(Down(*pair) for pair in pairwise(widths))
        self.ups = nn.ModuleList(Up(*pair) for pair in pairwise(widths))
        self.decoder = nn.ModuleList(map(AsymmetricBlock, widths[:-1]))
        self.context = ContextBlock(width)
        self.voxel_head = nn.Linear(2 * width, 1)
        # One layer on a point's features beside its voxel's, split so that the voxel's half is computed once.
        self.from_voxel, self.from_point = nn.Linear(2 * width, width), nn.Linear(point_width, width, bias=False)
        self.point_head = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(width, 1))

    def partition(self, scans: Sequence[np.ndarray]) -> Voxels:
        return self.cylinder.partition(scans, len(self.encoder))

    def forward(self, voxels: Voxels) -> Logits:
        features, voxel_of_point, levels = voxels
        with torch.autocast(features.device.type, enabled=False):  # Half precision would round heights by centimetres.
            points = self.point_mlp(features)
        pooled = points.new_zeros(len(levels[0].slots), points.shape[1])
        pooled = pooled.scatter_reduce(0, voxel_of_point[:, None].expand_as(points), points, "amax")

        skips = [self.encoder[0](self.compress(pooled), levels[0])]
        for down, block, (fine, coarse) in zip(self.downs, self.encoder[1:], pairwise(levels), strict=True):
            skips.append(block(down(skips[-1], fine, coarse), coarse))
        values = skips.pop()
        for depth in reversed(range(len(skips))):
            values = self.decoder[depth](self.ups[depth](values, levels[depth]) + skips[depth], levels[depth])
        values = torch.cat([values, self.context(values, levels[0])], dim=1)

        refined = self.from_point(points).add_(self.from_voxel(values).index_select(0, voxel_of_point))
        return Logits(self.point_head(refined)[:, 0].float(), self.voxel_head(values)[:, 0].float())

    @torch.inference_mode()
    def segment(self, points: np.ndarray) -> np.ndarray:
        """Finite (N, 3) float32 in the sensor's frame → (N,) bool. The network must be in `eval` mode."""
        levelling = level_from_sensor(points)
        if levelling is None:
            return np.zeros(len(points), bool)
        level = levelled(points, levelling)
        voxels = self.partition([level]).to(self.voxel_head.weight.device)
        is_ground = (self(voxels).points > 0).cpu().numpy() & (np.abs(level) < _REACH_M).all(axis=1)
        # Even with no ground, the network takes a few points for it. So few need a second opinion.
        if is_ground.mean() < _STRAY_SHARE and not geometric_ground(points).any():
            is_ground[:] = False
        return is_ground


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU(inplace=True))
