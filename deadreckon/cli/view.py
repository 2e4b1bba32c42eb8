"""`deadreckon view`: watch odometry build a map from scans, or look at a result."""

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from deadreckon.cli.scan_options import add_scan_options, choose_sensor, open_sources
from deadreckon.errors import InputError
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.point_map import PointMap
from deadreckon.lidar.poses import transform_points
from deadreckon.lidar.result_folder import RECORD_FILE, read_result
from deadreckon.lidar.tracking import Track
from deadreckon.lidar.viewer import Viewer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="scans, as for odometry, or a folder that odometry wrote")
    add_scan_options(parser)
    parser.add_argument("--picture", type=Path, metavar="PNG", help="save the last view and exit, showing no window")
    parser.epilog = "Space pauses, the mouse turns and zooms, and Q closes."


def run(args: argparse.Namespace) -> None:
    if args.picture and (args.picture.exists() or args.picture.suffix != ".png"):
        raise InputError(f"{args.picture}: --picture takes the name of a new .png file")
    (_view_result if (args.path / RECORD_FILE).is_file() else _view_scans)(args)


def _view_result(args: argparse.Namespace) -> None:
    poses, map_points = read_result(args.path)
    if not len(map_points):
        print(f"{args.path} has no map: run odometry with --map, or view the scans themselves", file=sys.stderr)
    with closing(Viewer(str(args.path), visible=not args.picture)) as viewer:
        _finish(viewer, poses, map_points, args.picture)


def _view_scans(args: argparse.Namespace) -> None:
    (source,) = open_sources([args.path], args.topic)
    odometry = Odometry(args.method, choose_sensor(source, args.sensor))
    point_map = PointMap()
    track = Track(source, point_map)
    with closing(Viewer(str(args.path), visible=not args.picture)) as viewer, closing(track.follow(odometry)) as poses:
        redraw_map_at = 0.0
        for pose in poses:
            if args.picture and len(track.poses) < len(source):
                continue
            viewer.show_scan(scan := transform_points(pose, odometry.corrected_points))
            viewer.show_path(np.array(track.poses)[:, :3, 3])
            if (started := time.monotonic()) > redraw_map_at:  # However large it grows, it gets a fifth of the time.
                viewer.show_map(point_map.points)
                redraw_map_at = started + 5 * (time.monotonic() - started)
            viewer.follow(pose[:3, 3], scan)
            if not viewer.draw():
                return
        _finish(viewer, np.array(track.poses), point_map.points, args.picture)


def _finish(viewer: Viewer, poses: np.ndarray, map_points: np.ndarray, picture: Path | None) -> None:
    viewer.show_map(map_points)
    viewer.show_path(poses[:, :3, 3])
    viewer.frame(np.concatenate([map_points, poses[:, :3, 3]]))
    if picture:
        viewer.save_picture(picture)
    else:
        viewer.wait_until_closed()
