"""The folder that `deadreckon odometry` leaves."""

import csv
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from deadreckon.atomic import staged, write_text
from deadreckon.errors import InputError
from deadreckon.lidar.pose_files import read_poses, write_kitti, write_tum
from deadreckon.lidar.poses import change_frame, inverse, transform_points
from deadreckon.text_table import as_text_cell

if TYPE_CHECKING:
    from deadreckon.lidar.tracking import Track

FORMAT_VERSION = 1
RECORD_FILE = "odometry.json"
REPORT_FILE = "report.html"
_KITTI_FILE, _TUM_FILE, _STATUS_FILE, _MAP_FILE = "poses_kitti.txt", "poses_tum.txt", "status.csv", "map.pcd"


@dataclass(frozen=True)
class Record:
    """How a result was made."""

    source: str
    method: str
    sensor: str
    camera_from_lidar: list[list[float]] | None
    """Set if the poses and the map are in the camera's frame."""
    has_map: bool
    stopped_by: str | None
    """Why the poses end before the scans do."""


def check_free(folder: Path, with_map: bool, overwrite: bool) -> None:
    """Refuse now, rather than after the work, a folder that cannot take a result or would lose something by it."""
    existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}: {existing} is {'read-only' if existing.is_dir() else 'a file'}")
    names = (_KITTI_FILE, _TUM_FILE, _STATUS_FILE, REPORT_FILE, RECORD_FILE, *([_MAP_FILE] if with_map else []))
    if folders := [name for name in names if (folder / name).is_dir()]:
        raise InputError(f"cannot write {folder / folders[0]}: it is a folder")
    if (taken := [name for name in names if os.path.lexists(folder / name)]) and not overwrite:
        raise InputError(f"{folder} already holds {', '.join(taken)}: choose another --out, or add --overwrite")


def write_result(folder: Path, track: "Track", method: str, sensor: str, stopped_by: str | None) -> None:
    """Everything but the report, in the camera's frame if the source asks for that."""
    calibration = track.source.camera_from_lidar
    output_from_lidar = np.eye(4) if calibration is None else calibration
    poses = change_frame(np.array(track.poses), output_from_lidar)
    write_kitti(folder / _KITTI_FILE, poses)
    write_tum(folder / _TUM_FILE, poses, np.array(track.times))
    with (
        staged(folder / _STATUS_FILE) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["frame", "time", "status", "scan"])
        for frame, (time, status, name) in enumerate(zip(track.times, track.statuses, track.names, strict=True)):
            rows.writerow([frame, f"{time:.6f}", status, as_text_cell(name)])
    if track.point_map is not None:
        from pypcd4 import Encoding, PointCloud

        with staged(folder / _MAP_FILE) as draft:
            points = transform_points(output_from_lidar, track.point_map.points)
            PointCloud.from_xyz_points(points).save(draft, encoding=Encoding.BINARY)
    matrix = None if calibration is None else calibration.tolist()
    record = Record(str(track.source.path), method, sensor, matrix, track.point_map is not None, stopped_by)
    write_text(folder / RECORD_FILE, json.dumps({"format_version": FORMAT_VERSION, **asdict(record)}, indent=1) + "\n")


def read_result(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Its (N, 4, 4) poses and (M, 3) map, in the LiDAR's frame. The map is empty if none was asked for."""
    try:
        stored = json.loads((folder / RECORD_FILE).read_text(encoding="utf-8"))
        if (version := stored.pop("format_version")) != FORMAT_VERSION:
            raise ValueError(f"its format is version {version}, and this release reads {FORMAT_VERSION}")
        record = Record(**stored)
        lidar_from_output = inverse(np.reshape(record.camera_from_lidar or np.eye(4), (4, 4)))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{folder / RECORD_FILE}: it is no record of an odometry run ({error})") from error
    points = np.empty((0, 3))
    if record.has_map:  # Not read as a scan, whose limit on points a map may pass.
        from pypcd4 import PointCloud

        points = PointCloud.from_path(folder / _MAP_FILE).numpy(("x", "y", "z"))
    poses = read_poses(folder / _KITTI_FILE).poses
    return change_frame(poses, lidar_from_output), transform_points(lidar_from_output, points)
