"""The shape of a scan around a point: its principal axes, and how far it spreads along each."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from deadreckon.lidar.network.clouds import Clouds
from deadreckon.lidar.network.neighbours import gather, nearest


class Surfaces(NamedTuple):
    axes: Tensor
    """(B, N, 3, 3), one a row, from the thinnest direction to the longest."""
    spreads_m: Tensor
    """(B, N, 3) standard deviations along them."""


def local_surfaces(centres: Tensor, clouds: Clouds, neighbours: int) -> Surfaces:
    patches = gather(clouds.xyz, nearest(centres, clouds, neighbours))
    # With the points last, every operation below runs along long rows.
    patches = patches.flatten(0, 1).permute(2, 1, 0).contiguous()
    patches = patches - patches.mean(1, keepdim=True)
    variances, axes = _eigen((patches[:, None] * patches[None]).mean(2).double())
    shape = centres.shape[:2]
    spreads_m = variances.clamp(min=0).sqrt().T.float().unflatten(0, shape)
    return Surfaces(axes.permute(2, 0, 1).float().contiguous().unflatten(0, shape), spreads_m)


def _eigen(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """Symmetric (3, 3, N) → (3, N) rising eigenvalues and (3, 3, N) eigenvectors, in closed form.

    `torch.linalg.eigh` calls LAPACK once for each matrix, which takes ten times as long.
    """
    identity = torch.eye(3, dtype=matrices.dtype, device=matrices.device)[..., None]
    # Unequal, so that even a perfect line, plane or point has distinct eigenvalues.
    matrices = matrices + identity * matrices.new_tensor([3e-7, 2e-7, 1e-7])[:, None]
    mean = (matrices * identity).sum((0, 1)) / 3
    centred = matrices - mean * identity
    scale = (centred.square().sum((0, 1)) / 6).sqrt()
    determinant = (centred[0] * torch.linalg.cross(centred[1], centred[2], dim=0)).sum(0)
    angle = (determinant / (2 * scale**3)).clamp(-1, 1).acos() / 3
    values = 2 * scale * (angle + matrices.new_tensor([2, 4, 0])[:, None] * (math.pi / 3)).cos()

    def direction(value: Tensor) -> Tensor:
        rows = centred - value * identity
        products = torch.linalg.cross(rows, rows.roll(1, 0), dim=1)
        # Each is a multiple of the eigenvector, and some may be zero: add them with their signs aligned.
        total = products[0]
        for product in products[1:]:
            total = total + product * torch.where((total * product).sum(0) < 0, -1, 1)
        return total

    def unit(vectors: Tensor) -> Tensor:
        return vectors * (vectors.square().sum(0) + 1e-200).rsqrt()

    thinnest = unit(direction(values[0]))
    middle = unit(torch.linalg.cross(direction(values[2]), thinnest, dim=0))
    return values + mean, torch.stack([thinnest, middle, torch.linalg.cross(thinnest, middle, dim=0)])
