"""Scans from users' files: KITTI, folders of .bin, PCD or PLY files, and ROS bags."""

from deadreckon.lidar.scans.files import read_scan
from deadreckon.lidar.scans.layouts import open_scans
from deadreckon.lidar.scans.scan import Scan, ScanSource

__all__ = ["Scan", "ScanSource", "open_scans", "read_scan"]
