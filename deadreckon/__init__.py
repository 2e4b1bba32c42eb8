"""Where is it now, given what I have seen so far? For a lagging player, and for a vehicle with a LiDAR."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deadreckon.lidar.ground import segment_ground
    from deadreckon.lidar.odometry import Odometry
    from deadreckon.netcode.compensator import Compensator
    from deadreckon.netcode.smoother import Smoother

__all__ = ["Compensator", "Odometry", "Smoother", "segment_ground"]

# Loaded on first use, so that each job and `deadreckon --help` pay only for what they need.
_HOMES = {
    "Compensator": "netcode.compensator",
    "Odometry": "lidar.odometry",
    "Smoother": "netcode.smoother",
    "segment_ground": "lidar.ground",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
