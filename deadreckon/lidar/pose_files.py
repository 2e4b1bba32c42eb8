"""Text files of poses (KITTI's and TUM's), of scan times and of calibration."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deadreckon.atomic import staged
from deadreckon.errors import InputError
from deadreckon.lidar.poses import make_poses
from deadreckon.text_table import Table, line_numbers, read_lines, read_table

LONGEST_PERIOD_S = 30.0
"""Scans that seem to lie further apart were not timed in seconds."""

_ROTATION_TOLERANCE = 0.02  # Lets through poses that were written with two or three decimals.
_LARGEST_M = 1e12
_LATEST_STAMP = 1e19  # In nanoseconds since 1970.
_TUM_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"t|.*(time|stamp).*",
        *(rf"([tp]_?|p_\w+_|.*pos(ition)?[._ ]?)?{axis}( ?[\[(].*)?" for axis in "xyz"),
        *(rf"(q_?|q_\w+_|.*(quat|quaternion|orientation|rot|rotation)[._ ]?){axis}( ?[\[(].*)?" for axis in "xyzw"),
    )
]


@dataclass(frozen=True)
class PoseFile:
    """(N, 4, 4) poses in order, with the (N,) frame numbers or the (N,) seconds that the file gave them, if any."""

    path: Path
    poses: np.ndarray
    frames: np.ndarray | None = None
    times: np.ndarray | None = None


def read_poses(path: str | Path) -> PoseFile:
    """KITTI's 12 columns, 13 with the frame number or time first, or TUM's `time x y z qx qy qz qw`."""
    table = read_table(path)
    columns = _named_tum_columns(table) or table.value_columns()
    if len(columns) == 12:
        return PoseFile(table.path, _matrix_poses(table, columns))
    if len(columns) not in (8, 13):
        others = [str(table.text(column)[-1])[:40] for column in range(table.width) if column not in columns]
        besides = f" (and others that hold no numbers or ISO 8601 dates, such as {others[0]!r})" if others else ""
        raise InputError(
            f"{table.path}: it has {len(columns)} columns of numbers{besides}, but a pose file has 12 (KITTI), "
            "13 (the frame number, then KITTI's 12) or 8 (TUM: time x y z qx qy qz qw)"
        )
    poses = (_quaternion_poses if len(columns) == 8 else _matrix_poses)(table, columns[1:])
    stamps = _below(_LATEST_STAMP, table.seconds(columns[0]), table)
    order = np.argsort(stamps, kind="stable")
    if len(repeats := np.flatnonzero(np.diff(stamps[order]) == 0)):
        earlier, later = order[repeats[0] : repeats[0] + 2]
        raise table.error(later, f"it has the same time or frame number as line {table.lines[earlier]}")
    if len(columns) == 13 and (stamps % 1 == 0).all() and np.abs(stamps).max() < 1e9:  # Larger ones are Unix times.
        return PoseFile(table.path, poses[order], frames=stamps[order].astype(np.int64))
    return PoseFile(table.path, poses[order], times=_in_seconds(stamps[order]))


def write_kitti(path: Path, poses: np.ndarray) -> None:
    with staged(path) as draft:
        np.savetxt(draft, poses[:, :3].reshape(-1, 12), fmt="%.9e")


def write_tum(path: Path, poses: np.ndarray, times: np.ndarray) -> None:
    from scipy.spatial.transform import Rotation

    quaternions = Rotation.from_matrix(poses[:, :3, :3]).as_quat(canonical=True)
    with staged(path) as draft:
        np.savetxt(draft, np.column_stack([times, poses[:, :3, 3], quaternions]), fmt=["%.6f"] * 4 + ["%.9f"] * 4)


def read_times(path: Path) -> np.ndarray:
    """(N,) increasing seconds, from one number or date a line."""
    table = read_table(path)
    columns = _columns_named(table, _TUM_NAMES[0]) or table.value_columns()
    if len(columns) != 1:
        raise table.error(0, f"it has {len(columns)} columns of numbers: keep only the times, or head theirs 'time'")
    times = _below(_LATEST_STAMP, table.seconds(columns[0]), table)
    if len(backward := np.flatnonzero(np.diff(times) <= 0)):
        raise table.error(backward[0] + 1, "its time is not later than the one before")
    seconds = _in_seconds(times)
    if len(seconds) > 1 and (period := np.median(np.diff(seconds))) > LONGEST_PERIOD_S:
        raise InputError(f"{path}: its times are mostly {period:g} apart; give them in seconds or as Unix times")
    return seconds


def read_calibration(path: Path) -> np.ndarray:
    """(4, 4) `camera_from_lidar`: KITTI's `Tr:` line, its `R:` and `T:` lines, or a bare 3×4 or 4×4 matrix."""
    entries: dict[str, list[float]] = {}
    for _, line in read_lines(path):
        key, values = re.split(r"(?<=[:=\s,;])|$", line.replace('"', "").strip(), maxsplit=1)
        if not key[:1].isalpha():
            key, values = "", line
        if not line.lstrip().startswith("#"):
            entries.setdefault(key.lower().rstrip(":=,; \t"), []).extend(line_numbers(values.lstrip(":= ")))

    rotation, translation = entries.get("r", []), entries.get("t", [])
    matrix = entries.get("tr") or entries.get("tr_velo_to_cam") or entries.get("", [])
    if len(rotation) == 9 and len(translation) == 3:
        rows = np.column_stack([np.reshape(rotation, (3, 3)), translation])
    elif len(matrix) == 12 or matrix[12:] == [0, 0, 0, 1]:
        rows = np.reshape(matrix[:12], (3, 4))
    elif matrix:
        raise InputError(f"{path}: its transform has {len(matrix)} numbers, but needs the 12 of a 3×4 matrix")
    else:
        raise InputError(
            f"{path}: it has no 'Tr:' line of 12 numbers, the transform from LiDAR to camera "
            "(KITTI's is in data_odometry_calib.zip), and is no 3×4 or 4×4 matrix"
        )
    if not ((np.abs(rows) < _LARGEST_M).all() and _are_rotations(rows[:, :3])):
        raise InputError(f"{path}: its transform is not a rotation and a translation")
    return make_poses(rows[:, :3], rows[:, 3])


def unix_seconds(stamp: float) -> float | None:
    """A Unix time of 2001 to 2096 in s, ms, µs or ns, as seconds; None if it is no such time in any of them."""
    return next((stamp / unit for unit in (1, 1e3, 1e6, 1e9) if 1e9 <= stamp / unit < 4e9), None)


def _in_seconds(stamps: np.ndarray) -> np.ndarray:
    first = unix_seconds(stamps[0])
    return stamps if first is None else stamps / round(stamps[0] / first)


def _named_tum_columns(table: Table) -> list[int]:
    """TUM's eight columns by their names, since other tools write w first; empty unless the header has them all."""
    matches = [_columns_named(table, pattern) for pattern in _TUM_NAMES]
    return [found[0] for found in matches] if all(matches) else []


def _columns_named(table: Table, pattern: re.Pattern[str]) -> list[int]:
    return [index for index, name in enumerate(table.names) if pattern.fullmatch(name)]


def _pose_numbers(table: Table, columns: list[int]) -> np.ndarray:
    return np.column_stack([_below(_LARGEST_M, table.numbers(column), table) for column in columns])


def _below(limit: float, values: np.ndarray, table: Table) -> np.ndarray:
    if len(huge := np.flatnonzero(np.abs(values) >= limit)):
        raise table.error(huge[0], f"{values[huge[0]]:g} is too large for a pose or a time")
    return values


def _matrix_poses(table: Table, columns: list[int]) -> np.ndarray:
    rows = _pose_numbers(table, columns).reshape(-1, 3, 4)
    if len(wrong := np.flatnonzero(~_are_rotations(rows[..., :3]))):
        raise table.error(wrong[0], "its last 12 numbers are not a 3×4 pose, row by row: they hold no rotation")
    return make_poses(rows[..., :3], rows[..., 3])


def _quaternion_poses(table: Table, columns: list[int]) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    positions, quaternions = np.split(_pose_numbers(table, columns), [3], axis=1)
    if len(wrong := np.flatnonzero(np.abs(np.linalg.norm(quaternions, axis=1) - 1) > _ROTATION_TOLERANCE)):
        raise table.error(wrong[0], "it is not 'time x y z qx qy qz qw': the quaternion's length is not 1")
    return make_poses(Rotation.from_quat(quaternions).as_matrix(), positions)


def _are_rotations(matrices: np.ndarray) -> np.ndarray:
    deviations = np.abs(matrices @ np.swapaxes(matrices, -1, -2) - np.eye(3)).max(axis=(-2, -1))
    return (deviations < _ROTATION_TOLERANCE) & (np.linalg.det(matrices) > 0)
