"""The Siamese feature pyramid: the same blocks for every scan, each on fewer points than the last."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from deadreckon.errors import InputError
from deadreckon.lidar.network.clouds import Clouds
from deadreckon.lidar.network.kpconv import WidenedKPConv
from deadreckon.lidar.network.layers import in_float32, max_over_neighbours, shared_mlp
from deadreckon.lidar.network.neighbours import gather, within

EXPANSION = 2


class SqueezeExcitation(nn.Module):
    """Reweights the channels by what the whole scan holds."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(nn.Linear(width, width // 4), nn.ReLU(), nn.Linear(width // 4, width), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(features.mean(1, keepdim=True))


class MBConv3D(nn.Module):
    """Widen, KPConv, squeeze and excite, narrow."""

    def __init__(self, in_width: int, width: int, radius_m: float) -> None:
        super().__init__()
        wide = EXPANSION * width
        self.convolve = WidenedKPConv(in_width, wide, radius_m)
        self.excite = nn.Sequential(nn.LayerNorm(wide), nn.ReLU(inplace=True), SqueezeExcitation(wide))
        self.narrow = nn.Sequential(nn.Linear(wide, width), nn.LayerNorm(width))

    def forward(self, centres: Tensor, clouds: Clouds, rows: Tensor) -> Tensor:
        return self.narrow(self.excite(self.convolve(centres, clouds, rows)))


class SharedMlpBlock(nn.Module):
    """PointNet++'s block, which stands in for MBConv3D in an ablation: a shared layer, a max, a shared MLP."""

    def __init__(self, in_width: int, width: int, radius_m: float) -> None:
        super().__init__()
        self.radius_m = radius_m
        self.features = nn.Linear(in_width, EXPANSION * width)
        self.offsets = nn.Linear(3, EXPANSION * width, bias=False)
        self.narrow = shared_mlp(EXPANSION * width, width)

    def forward(self, centres: Tensor, clouds: Clouds, rows: Tensor) -> Tensor:
        rows = rows.where(rows >= 0, rows[..., :1].clamp(min=0))  # A repeated neighbour leaves a max as it is.
        candidates = self.features(clouds.features) + in_float32(self.offsets, clouds.xyz / self.radius_m)
        pooled = max_over_neighbours(gather(candidates, rows)) - in_float32(self.offsets, centres / self.radius_m)
        return self.narrow(pooled.relu())


BLOCKS = {"mbconv": MBConv3D, "shared_mlp": SharedMlpBlock}


class Pyramid(nn.Module):
    def __init__(
        self,
        points: Sequence[int],
        neighbours: Sequence[int],
        widths: Sequence[int],
        first_radius_m: float,
        block: str = "mbconv",
    ) -> None:
        super().__init__()
        if block not in BLOCKS:
            raise InputError(f"the pyramid's block is {block!r}; choose from {', '.join(BLOCKS)}")
        if not len(points) == len(neighbours) == len(widths) or any(a < b for a, b in pairwise(points)):
            raise InputError("the pyramid needs points, neighbours and a width for each level, and ever fewer points")
        self.points, self.neighbours = list(points), list(neighbours)
        self.widths = [1, *widths]
        """Of the input and of each level."""
        self.radii_m = [first_radius_m * 2**level for level in range(len(points))]
        self.blocks = nn.ModuleList(map(BLOCKS[block], self.widths, widths, self.radii_m))

    def forward(self, clouds: Clouds) -> list[Clouds]:
        """The input, then each level, fine to coarse."""
        levels = [clouds]
        for block, points, count, radius_m in zip(self.blocks, self.points, self.neighbours, self.radii_m, strict=True):
            finer = levels[-1]
            centres = self.centres(finer, points)
            features = block(centres, finer, within(centres, finer, radius_m, count))
            levels.append(Clouds(centres, features, finer.counts.clamp(max=points)))
        return levels

    @staticmethod
    def centres(clouds: Clouds, count: int) -> Tensor:
        """(B, count, 3) points that cover each cloud evenly: `Sampling` has put those first."""
        return clouds.xyz[:, :count].contiguous()
