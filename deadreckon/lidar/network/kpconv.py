"""The heart of MBConv3D: widen each neighbour, then a kernel point convolution over them."""

import math

import torch
from torch import Tensor, nn

from deadreckon.lidar.network.clouds import Clouds
from deadreckon.lidar.network.kpconv_fused import EXTENT, KERNEL_POINTS, FusedKPConv
from deadreckon.lidar.network.neighbours import gather


def kernel_points() -> Tensor:
    """(15, 3) in the unit ball: its centre, and the faces and corners of a cube, pushed out to 2/3."""
    corners = torch.cartesian_prod(*[torch.tensor([-1.0, 1.0])] * 3) / math.sqrt(3)
    return torch.cat([torch.zeros(1, 3), torch.eye(3), -torch.eye(3), corners]) * 2 / 3


class WidenedKPConv(nn.Module):
    """`f = Σ g(x_k − x) f_k`, where `f_k` is a shared layer of neighbour k's offset and features.

    `g` blends the kernel points' weights by linear influence. It is depthwise, like the convolution in an MBConv.
    """

    kernel_points: Tensor

    def __init__(self, in_width: int, width: int, radius_m: float) -> None:
        super().__init__()
        self.radius_m = radius_m
        self.widen_features = nn.Linear(in_width, width)
        self.widen_offsets = nn.Parameter(torch.randn(3, width))
        self.kernel_weights = nn.Parameter(torch.randn(KERNEL_POINTS, width))
        self.register_buffer("kernel_points", kernel_points())

    def forward(self, centres: Tensor, clouds: Clouds, rows: Tensor) -> Tensor:
        """(B, M, 3) centres and their (B, M, K) neighbours in `clouds`, -1 for none → (B, M, width)."""
        # The layer is linear in the features, so that part is done once a point, not once a neighbour.
        widened = self.widen_features(clouds.features)
        convolve = FusedKPConv.apply if centres.is_cpu else kpconv
        places = centres / self.radius_m, clouds.xyz / self.radius_m
        return convolve(widened.float(), self.widen_offsets, self.kernel_weights, self.kernel_points, *places, rows)


def kpconv(
    widened: Tensor,
    widen_offsets: Tensor,
    kernel_weights: Tensor,
    kernel_points: Tensor,
    centres: Tensor,
    points: Tensor,
    rows: Tensor,
) -> Tensor:
    """In plain tensor operations, for any device. Lengths are in radii."""
    present, rows = rows >= 0, rows.clamp(min=0)
    offsets = gather(points, rows) - centres[:, :, None]
    influence = (1 - (offsets[..., None, :] - kernel_points).norm(dim=-1) / EXTENT).relu() * present[..., None]
    return ((influence @ kernel_weights) * (gather(widened, rows) + offsets @ widen_offsets).relu()).sum(2)
