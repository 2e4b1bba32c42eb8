"""The shipped odometry network in heavy simulated traffic, beside GICP and beside itself with random weights."""

import numpy as np
import torch

from benchmarks.drift_rows import short_drift_rows
from benchmarks.peers import SmallGicp
from benchmarks.table import Row
from deadreckon.lidar.drift import Drive, drift_scores
from deadreckon.lidar.network.matcher import NetworkMatcher
from deadreckon.lidar.network.stored import KIND, build_network, model_path
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.posed_drives import SimulatedDrive
from deadreckon.lidar.simulator import SCENES, DriveSpec
from deadreckon.model_folder import load_model

# Test drives: tune nothing on seeds from 9000 up.
DRIVES = [SimulatedDrive(DriveSpec(9100 + n, SCENES[n % len(SCENES)], scans=100, traffic=4)) for n in range(6)]


def measure() -> list[Row]:
    torch.manual_seed(0)
    untrained = NetworkMatcher(build_network(load_model(model_path("network"), KIND).settings))
    methods = {
        "network": "network",
        "small_gicp": SmallGicp(),
        "random weights": untrained,
        "map": "map",
        "map+network": "map+network",
    }
    tracked: dict[str, list[Drive]] = {name: [] for name in methods}
    for drive in DRIVES:
        odometries = [Odometry(method) for method in methods.values()]  # type: ignore[arg-type]
        poses = np.array([[each.step(scan.points, scan.time) for each in odometries] for scan in drive.scans()])
        truth = drive.poses()
        for name, found in zip(methods, poses.swapaxes(0, 1), strict=True):
            tracked[name].append(Drive(found, truth))
    scores = {name: drift_scores(*drives) for name, drives in tracked.items()}
    comparisons = [("network", "small_gicp", 0.5), ("network", "random weights", 0.5), ("map+network", "map", None)]
    what = "short drift in heavy simulated traffic"
    return [
        row
        for ours, peer, most in comparisons
        for row in short_drift_rows(f"{ours}, {what}", scores[ours], scores[peer], peer, most)
    ]
