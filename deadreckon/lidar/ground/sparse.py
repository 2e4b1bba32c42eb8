"""Sparse convolutions in plain torch: gather each voxel's neighbours, then multiply once."""

from math import prod
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from deadreckon.lidar.ground.cylinder import Level


def _gather(values: Tensor, neighbours: Tensor) -> Tensor:
    """(V, C) and (V, K) → (V, K × C), with zeros for empty neighbours."""
    return functional.pad(values, (0, 0, 0, 1)).index_select(0, neighbours.flatten()).view(len(values), -1)


class _Convolve(torch.autograd.Function):
    """Being neighbours is mutual, so the gradient is a gather too. Autograd's would scatter, and keep K copies."""

    @staticmethod
    def forward(context: Any, values: Tensor, weight: Tensor, neighbours: Tensor) -> Tensor:
        context.save_for_backward(values, weight, neighbours)
        return _gather(values, neighbours) @ weight.flatten(0, 1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        values, weight, neighbours = context.saved_tensors
        gathered = _gather(gradient, neighbours)
        # Under mixed precision the gradient has the narrower type, and autograd widens what is returned.
        by_values = gathered @ weight.to(gradient.dtype).flip(0).mT.flatten(0, 1)
        by_weight = (values.to(gradient.dtype).T @ gathered).unflatten(1, (len(weight), -1)).transpose(0, 1).flip(0)
        return by_values, by_weight, None


class Convolution(nn.Module):
    """A submanifold convolution, which leaves empty voxels empty, and a batch norm."""

    def __init__(self, width: int, kernel: str) -> None:
        super().__init__()
        self._kernel, taps = kernel, prod(map(int, kernel))
        self.weight = nn.Parameter(torch.randn(taps, width, width) / (3 * taps * width) ** 0.5)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, values: Tensor, level: Level) -> Tensor:
        return self.norm(_Convolve.apply(values, self.weight, level.neighbours[self._kernel]))


class Down(nn.Module):
    """A 2 × 2 × 2 convolution of stride 2."""

    def __init__(self, fine_width: int, coarse_width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.Linear(8 * fine_width, coarse_width, bias=False), nn.BatchNorm1d(coarse_width))

    def forward(self, values: Tensor, fine: Level, coarse: Level) -> Tensor:
        children = values.new_zeros(8 * len(coarse.slots), values.shape[1]).index_copy_(0, fine.slots, values)
        return self.mix(children.view(len(coarse.slots), -1))


class Up(nn.Module):
    """The transpose of `Down`."""

    def __init__(self, fine_width: int, coarse_width: int) -> None:
        super().__init__()
        self.spread, self.norm = nn.Linear(coarse_width, 8 * fine_width, bias=False), nn.BatchNorm1d(fine_width)

    def forward(self, values: Tensor, fine: Level) -> Tensor:
        return self.norm(self.spread(values).view(8 * len(values), -1).index_select(0, fine.slots))
