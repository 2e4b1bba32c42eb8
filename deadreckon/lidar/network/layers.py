"""The layers that relate one cloud to another, shared by both networks."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from deadreckon.lidar.network.clouds import Clouds
from deadreckon.lidar.network.neighbours import gather, nearest


def shared_mlp(*widths: int) -> nn.Sequential:
    """The same layers for every point. Layer norm, unlike batch norm, makes a pose independent of its batch."""
    layers = [(nn.Linear(a, b), nn.LayerNorm(b), nn.ReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*(part for layer in layers for part in layer))


def in_float32(layer: nn.Module, places: Tensor) -> Tensor:
    """For a layer on positions whose outputs are then subtracted: half precision would leave little of the offset."""
    with torch.autocast(places.device.type, enabled=False):
        return layer(places)


def max_over_neighbours(values: Tensor) -> Tensor:
    """(B, N, K, C) → (B, N, C). As a pooling, because on the CPU its gradient is much quicker than `amax`'s."""
    if not values.requires_grad:
        return values.amax(2)
    return functional.max_pool2d(values.permute(0, 3, 1, 2), (1, values.shape[2])).permute(0, 2, 3, 1)[:, :, 0]


class FlowEmbedding(nn.Module):
    """FlowNet3D's layer: a shared MLP on a point's features, a neighbour's in the other scan, and their geometry."""

    def __init__(self, first_width: int, second_width: int, geometry_width: int, width: int) -> None:
        super().__init__()
        # One layer on the three joined, in parts, so that features are multiplied once a point.
        self.first = nn.Linear(first_width, width)
        self.second = nn.Linear(second_width, width, bias=False)
        self.geometry = nn.Linear(geometry_width, width, bias=False)
        self.mix = nn.Linear(width, width)

    def forward(self, first: Tensor, second: Tensor, rows: Tensor, geometry: Tensor) -> tuple[Tensor, Tensor]:
        """For (B, N, K) `rows` of `second`: the (B, N, width) embedding, and the (B, N, K, width) it is the max of."""
        if self.second.in_features == 1:  # So narrow a feature is quicker to gather than its product is.
            weight = torch.cat([self.geometry.weight, self.second.weight], dim=1)
            pairs = functional.linear(torch.cat([geometry, gather(second, rows)], dim=-1), weight)
        else:
            pairs = self.geometry(geometry).add_(gather(self.second(second), rows))
        pairs = self.mix(pairs.add_(self.first(first)[:, :, None]).relu_())
        return max_over_neighbours(pairs), pairs


class SetUpConv(nn.Module):
    """Carries a coarse level's features to a finer one: a shared layer on each of the nearest few, then their max."""

    def __init__(self, coarse_width: int, width: int, neighbours: int, scale_m: float) -> None:
        super().__init__()
        self.neighbours, self.scale_m = neighbours, scale_m
        self.features = nn.Linear(coarse_width, width)
        self.offsets = nn.Linear(3, width, bias=False)

    def forward(self, fine_xyz: Tensor, coarse: Clouds) -> Tensor:
        rows = nearest(fine_xyz, coarse, self.neighbours)
        # The fine point's share of the offset is the same for all its neighbours, so it comes off after the max.
        candidates = self.features(coarse.features) + in_float32(self.offsets, coarse.xyz / self.scale_m)
        own_share = in_float32(self.offsets, fine_xyz / self.scale_m)
        return (max_over_neighbours(gather(candidates, rows)) - own_share).relu()


class Mask(nn.Module):
    """Scores that say how much each point should count, meant to be low on what moves."""

    def __init__(self, in_width: int, hidden_width: int, scores: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(shared_mlp(in_width, hidden_width), nn.Linear(hidden_width, scores))

    def forward(self, *features: Tensor) -> Tensor:
        return self.layers(torch.cat(features, dim=-1))
