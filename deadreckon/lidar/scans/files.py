"""One scan from one file: .bin, PCD or PLY."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.pose_files import LONGEST_PERIOD_S, unix_seconds
from deadreckon.lidar.scans.packed_floats import read_packed_floats, usual_width
from deadreckon.lidar.scans.scan import Scan, check_point_count, since_earliest, split_fields

SCAN_SUFFIXES = (".bin", ".pcd", ".ply")
_HEADER_BYTES = 65_536


def read_scan(path: str | Path) -> Scan:
    return next(read_scans([Path(path)]))


def read_scans(files: Sequence[Path], times: np.ndarray | None = None) -> Generator[Scan, None, None]:
    """Files of one recording, in turn. Without `times`, a scan's time comes from its points', if those are dates."""
    width = None
    for index, path in enumerate(files):
        if path.suffix.lower() == ".bin":
            # A nearly empty scan cannot show its width, so the one before is the best guess.
            scan = Scan(read_packed_floats(path, width or usual_width(path)), name=path.name)
            width = scan.points.shape[1]
        else:
            scan = _read_described(path)
        yield scan if times is None else replace(scan, time=float(times[index]))


def _read_described(path: Path) -> Scan:
    """A file whose header names its fields and promises a number of points."""
    if path.suffix.lower() not in SCAN_SUFFIXES:
        raise InputError(f"{path}: a scan file must end in {', '.join(SCAN_SUFFIXES)}")
    kind = path.suffix[1:].upper()
    count_line, read_fields = {"PCD": (rb"POINTS", _pcd_fields), "PLY": (rb"element\s+vertex", _ply_fields)}[kind]
    with path.open("rb") as file:
        start = file.read(_HEADER_BYTES)
    if (header := re.search(rb"^" + count_line + rb"\s+(\d{1,18})", start, re.MULTILINE)) is None:
        raise InputError(f"{path}: it is not a {kind} file: no header gives its number of points")
    if re.search(rb"^\s*COUNT\s.*\d{5}", start, re.MULTILINE | re.IGNORECASE):  # pypcd4 would name each of them.
        raise InputError(f"{path}: its header is damaged: COUNT gives a field 10,000 values or more")
    promised = int(header[1])
    check_point_count(promised, path)
    if not promised:
        return Scan(np.empty((0, 3), np.float32), name=path.name)

    try:
        fields = read_fields(path)
    except Exception as error:  # On damaged input, these libraries raise whatever their parsing runs into.
        raise InputError(f"{path}: it is cut short or is not a valid {kind} file ({_in_brief(error)})") from error
    points, times = split_fields(fields, path)
    if len(points) != promised:
        raise InputError(f"{path}: it is cut short or damaged: it has {len(points):,} of {promised:,} points")
    return Scan(points, None if times is None else _date_of(times), since_earliest(times), path.name)


def _date_of(point_times: np.ndarray) -> float | None:
    """Nanoseconds since the sensor started can look like milliseconds since 1970, but then a sweep would last a day."""
    early, middle = (unix_seconds(float(stamp)) for stamp in np.percentile(point_times, [25, 50]))
    return middle if early and middle and 0 < middle - early < LONGEST_PERIOD_S else None


def _pcd_fields(path: Path) -> Mapping[str, np.ndarray]:
    from pypcd4 import PointCloud

    data = path.read_bytes()
    if re.search(rb"^DATA\s+ascii", data[:_HEADER_BYTES], re.MULTILINE):  # pypcd4 takes single spaces only.
        data = b"\n".join(b" ".join(line.split()) for line in data.removeprefix(BOM_UTF8).splitlines())
    records = PointCloud.from_fileobj(io.BufferedReader(io.BytesIO(data))).pc_data
    return {name: records[name] for name in records.dtype.names or ()}


def _ply_fields(path: Path) -> Mapping[str, np.ndarray]:
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        vertices = load_ply(file, fix_texture=False, skip_materials=True)["metadata"]["_ply_raw"]["vertex"]
    return {name: np.asarray(vertices["data"][name], dtype=kind) for name, kind in vertices["properties"].items()}


def _in_brief(error: Exception) -> str:
    return " ".join(str(error).split())[:120] or type(error).__name__
