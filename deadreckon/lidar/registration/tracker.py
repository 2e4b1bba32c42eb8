"""What `Odometry` asks of a method."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from deadreckon.lidar.registration.sweep import Sweep


@dataclass(frozen=True)
class Estimate:
    world_from_sensor: np.ndarray
    """(4, 4), at mid-sweep."""
    sweep_twist: np.ndarray
    """(6,) the sensor's motion from the start of the sweep to its end."""
    degenerate: bool = False
    """Whether the scene left some direction of motion open."""


@dataclass(frozen=True)
class Prediction:
    """Where steady motion since the last known pose leads."""

    world_from_sensor: np.ndarray
    sweep_twist: np.ndarray
    world_from_last: np.ndarray
    elapsed_s: float
    """Since the last known pose."""
    sweep_share: float
    """The sweep's duration over `elapsed_s`."""
    velocity_known: bool
    is_climbing: bool
    """Whether it has been going up or down fast for some scans."""
    was_degenerate: bool
    is_unsure: bool
    """Whether the sensor may be too far from here for a local method: at the start, after a gap, in a tunnel."""


@runtime_checkable
class Tracker(Protocol):
    def start(self, sweep: Sweep, estimate: Estimate) -> bool:
        """Forget all else and track from this sweep on. False, and nothing forgotten, if it has too few points."""

    def track(self, sweep: Sweep, prediction: Prediction) -> Estimate | None:
        """Place the sweep and remember it. None, and nothing remembered, if it cannot be placed."""
