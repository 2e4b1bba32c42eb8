"""What every reader gives."""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.sensors import MAX_POINTS

TIME_FIELDS = ("t", "time", "timestamp", "time_stamp", "offset_time")


@dataclass(frozen=True)
class Scan:
    points: np.ndarray
    """(N, 3+) float32 metres in the sensor's frame, as in the file: NaN and zero points are still there."""
    time: float | None = None
    """Seconds, if the recording tells."""
    point_times: np.ndarray | None = None
    """(N,) float64 since the scan's earliest point, in the file's own unit."""
    name: str = ""


@dataclass(frozen=True)
class ScanSource:
    """A recording. Iterating reads one scan at a time, and raises `InputError` on reaching a damaged one."""

    path: Path
    layout: str
    """What it was taken for, in words."""
    length: int
    read: Callable[[], Generator[Scan, None, None]]
    sensor: str | None = None
    """The preset that the layout implies."""
    camera_from_lidar: np.ndarray | None = None
    """Set for a KITTI odometry sequence, whose pose files are in its camera's frame."""
    truth: np.ndarray | None = None
    """(length, 4, 4) true poses that came with it, in the LiDAR's frame."""
    notes: tuple[str, ...] = ()
    """What the user should be told, such as files that were left out."""

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Scan]:
        return self.read()


def check_point_count(count: int, where: object) -> None:
    if count > MAX_POINTS:
        raise InputError(f"{where}: its {count:,} points are over the limit of {MAX_POINTS:,} a scan")


def split_fields(fields: Mapping[str, np.ndarray], where: object) -> tuple[np.ndarray, np.ndarray | None]:
    """The (N, 3) points and the (N,) times, as stored, among a cloud's named fields."""
    by_name = {name.lower(): values for name, values in fields.items()}
    if not by_name.keys() >= set("xyz"):
        raise InputError(f"{where}: it has no x, y and z fields, only {', '.join(fields) or 'none'}")
    points = np.stack([np.ravel(by_name[axis]) for axis in "xyz"], axis=1, dtype=np.float32)
    times = [np.ravel(by_name[name]) for name in TIME_FIELDS if name in by_name and len(points)]
    # Some drivers fill one time field with the scan's stamp and another with each point's offset.
    return points, next((values for values in times if (values != values[0]).any()), times[0] if times else None)


def since_earliest(times: np.ndarray | None) -> np.ndarray | None:
    # Subtracted before the conversion, which would round nanoseconds since 1970.
    return None if times is None else (times - np.fmin.reduce(times)).astype(np.float64)
