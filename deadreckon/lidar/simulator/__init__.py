"""Simulated LiDAR drives, with exact poses and a label for every point."""

from deadreckon.lidar.simulator.drive import Drive, SimulatedScan
from deadreckon.lidar.simulator.spec import SCENES, DriveSpec

__all__ = ["SCENES", "Drive", "DriveSpec", "SimulatedScan"]
