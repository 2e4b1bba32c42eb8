"""What the two odometry networks have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from deadreckon.errors import InputError
from deadreckon.lidar.network.clouds import Clouds
from deadreckon.lidar.network.motion import Motion
from deadreckon.lidar.network.pyramid import Pyramid
from deadreckon.lidar.network.sampling import Sampling


class Estimate(NamedTuple):
    motions: list[Motion]
    """Coarse to fine: the last is the answer."""
    weights: Tensor
    """(B, N): how much the mask let each of the first scan's leading N points count in the answer."""


class OdometryNetwork(nn.Module, ABC):
    """`pyramid` describes a scan, once. `relate` finds the motion between two scans so described."""

    reversible: ClassVar[bool] = False
    """Whether it relates a pair backwards as well as forwards."""

    def __init__(self, sampling: Mapping[str, Any], pyramid: Mapping[str, Any]) -> None:
        super().__init__()
        self.sampling = Sampling(**sampling)
        self.pyramid = Pyramid(**pyramid)
        if len(self.pyramid.points) < 3 or self.pyramid.points[0] > self.sampling.points:
            raise InputError("the pyramid needs at least three levels, none with more points than are sampled")

    def as_first(self, levels: list[Clouds]) -> Any:
        """What `relate` takes as its first scan: any further work that needs that scan alone."""
        return levels

    @abstractmethod
    def relate(self, first: Any, second: list[Clouds], guess: Motion) -> Estimate: ...

    def refine(self, first: Any, second: Clouds, guess: Motion) -> Estimate | None:
        """A short cut that needs no pyramid of the second scan. None if there is none, or the guess proves too poor."""
        return None

    def forward(self, first: Clouds, second: Clouds, guess: Motion) -> Estimate:
        return self.relate(self.as_first(self.pyramid(first)), self.pyramid(second), guess)
