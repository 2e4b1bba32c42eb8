"""What the commands that run odometry on scans have in common."""

import argparse
import sys
from pathlib import Path

from deadreckon.lidar.scans import ScanSource, open_scans
from deadreckon.lidar.scans.files import SCAN_SUFFIXES


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method", default="map", help="map (the default), network, map+network, icp, gicp, or a run's folder"
    )
    parser.add_argument("--sensor", help="the preset: generic, kitti or kitti_raw (default: by the folder's layout)")
    parser.add_argument("--topic", help="which of a bag's point cloud topics to read")


def open_sources(paths: list[Path], topic: str | None) -> list[ScanSource]:
    """One recording a path, except that scan files, as a shell's `*.pcd` gives them, make one together."""
    if len(paths) > 1 and all(path.suffix.lower() in SCAN_SUFFIXES and not path.is_dir() for path in paths):
        return [open_scans(paths)]
    return [open_scans(path, topic) for path in paths]


def choose_sensor(source: ScanSource, wanted: str | None) -> str:
    """Also tells the user how the source is being read."""
    sensor = wanted or source.sensor or "generic"
    reason = "as asked" if wanted else "from the layout" if source.sensor else "which corrects nothing"
    scans = counted(len(source), "scan")
    print(f"{source.path}: {scans}, {source.layout}; sensor preset {sensor}, {reason}", file=sys.stderr)
    for note in source.notes:
        print(f"{source.path}: {note}", file=sys.stderr)
    return sensor


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
