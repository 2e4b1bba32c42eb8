"""Telling what kind of recording a path is."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from deadreckon.errors import InputError
from deadreckon.lidar.pose_files import read_calibration
from deadreckon.lidar.scans.files import SCAN_SUFFIXES
from deadreckon.lidar.scans.folder import files_in, in_natural_order, name_some, open_files, scan_series
from deadreckon.lidar.scans.kitti import KittiSequence
from deadreckon.lidar.scans.scan import ScanSource

BAG_SUFFIXES = (".bag", ".db3", ".mcap")
_SEARCH_DEPTH = 4  # From KITTI's root down to its scans.


def open_scans(path: str | Path | Sequence[Path], topic: str | None = None) -> ScanSource:
    """The recording in a folder, a bag, a scan file or a list of scan files. `topic` picks among a bag's clouds."""
    if not isinstance(path, str | Path):
        return _open_scan_files(in_natural_order(map(_existing, path)))
    place = _existing(path)
    if place.is_dir():
        place = _recording_in(place)
        bags = files_in(place, BAG_SUFFIXES)
        if not _is_ros2_folder(place) and len(bags) < len(files_in(place, SCAN_SUFFIXES)):
            return _open_scan_files(*scan_series(place))
    elif place.suffix.lower() in SCAN_SUFFIXES:
        return _open_scan_files([place])
    elif place.suffix.lower() in BAG_SUFFIXES:
        bags = [place]
    else:
        raise InputError(f"{place}: it is no scan or bag: those end in {', '.join(SCAN_SUFFIXES + BAG_SUFFIXES)}")

    from deadreckon.lidar.scans.bags import open_bag  # Slow to import.

    return open_bag(place, bags, topic)


def _existing(path: str | Path) -> Path:
    """Absolute, since the folders above tell the layout. Links are not followed: their targets' names may not."""
    place = Path(os.path.normpath(Path(path).expanduser().absolute()))
    if not place.exists():
        raise InputError(f"{path}: there is no such file or folder")
    return place


def _is_ros2_folder(folder: Path) -> bool:
    return (folder / "metadata.yaml").is_file() and bool(files_in(folder, (*BAG_SUFFIXES, ".zstd")))


def _recording_in(folder: Path) -> Path:
    """The one folder, at or below this one, that holds scans or bags."""
    level = [folder]
    for _ in range(_SEARCH_DEPTH + 1):
        known = [place / name for place in level for name in ("velodyne", "velodyne_points/data")]
        found = [place for place in known if place.is_dir()] or [
            place for place in level if files_in(place, SCAN_SUFFIXES + BAG_SUFFIXES) or _is_ros2_folder(place)
        ]
        if len(found) > 1:
            raise InputError(f"{folder}: it holds several recordings; name one or more of {name_some(found, folder)}")
        if found:
            return found[0]
        below = (path for place in level for path in sorted(place.iterdir()) if not path.name.startswith("."))
        level = [path for path in below if path.is_dir() and os.access(path, os.R_OK | os.X_OK)]
    raise InputError(f"{folder}: it holds no scans or bags ({', '.join(SCAN_SUFFIXES + BAG_SUFFIXES)})")


def _open_scan_files(files: list[Path], strays: Sequence[Path] = ()) -> ScanSource:
    folder = files[0].parent
    above = folder.parent
    if files[0].suffix.lower() == ".bin":
        if (above.name, folder.name) == ("velodyne_points", "data"):
            source = open_files(files, strays, _first_existing(above / "timestamps.txt"))
            return replace(source, path=above.parent, layout="a KITTI raw drive", sensor="kitti_raw")
        if folder.name == "velodyne" and (above.parent.name == "sequences" or (above / "calib.txt").is_file()):
            return _as_kitti_sequence(open_files(files, strays, _first_existing(above / "times.txt")), above)
    return open_files(files, strays, _first_existing(folder / "times.txt", folder / "timestamps.txt"))


def _as_kitti_sequence(source: ScanSource, folder: Path) -> ScanSource:
    source = replace(source, path=folder, layout="a KITTI odometry sequence", sensor=KittiSequence.sensor)
    if not (folder / "calib.txt").is_file():
        return replace(source, notes=(*source.notes, "there is no calib.txt, so the poses stay in the LiDAR's frame"))
    source = replace(source, camera_from_lidar=read_calibration(folder / "calib.txt"))
    root = folder.parent.parent
    if not (root / "poses" / f"{folder.name}.txt").is_file():
        return source
    try:
        truth = KittiSequence(root, folder.name).true_poses()
    except InputError as error:  # The truth only adds to the report, so its faults must not stop the odometry.
        return replace(source, notes=(*source.notes, f"not compared with the true poses: {error}"))
    return replace(source, truth=truth) if len(truth) == len(source) else source


def _first_existing(*paths: Path) -> Path | None:
    return next((path for path in paths if path.is_file()), None)
