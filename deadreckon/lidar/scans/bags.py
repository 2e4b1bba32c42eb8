"""PointCloud2 messages from ROS 1 bags, ROS 2 bags and MCAP files, whole or split."""

import itertools
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from deadreckon.errors import InputError
from deadreckon.lidar.scans.cut_bags import salvage
from deadreckon.lidar.scans.scan import Scan, ScanSource, check_point_count, since_earliest, split_fields

_CLOUD = "sensor_msgs/msg/PointCloud2"
_FIELD_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8", 9: "i8", 10: "u8"}
_MAX_GAP_BETWEEN_PARTS_S = 10.0


@dataclass(frozen=True)
class _Part:
    path: Path
    clouds: Counter[str]
    """The number of messages on each PointCloud2 topic."""
    other_types: set[str]
    start_s: float
    end_s: float
    is_cut: bool = False


def open_bag(path: Path, files: Sequence[Path], topic: str | None) -> ScanSource:
    """The recording at `path`, stored in `files`. If one is damaged, the scans before the damage are still read."""
    parts, damage = _survey([path]) if (path / "metadata.yaml").is_file() else ([], None)
    if not parts:  # A ROS 2 folder opens only if all its files do.
        parts, damaged_file = _survey(files)
        damage = damaged_file or damage
    if damage and not any(part.clouds for part in parts):
        raise damage
    topic = _choose_topic(path, parts, topic)
    parts = sorted((part for part in parts if part.clouds[topic]), key=lambda part: part.start_s)
    for earlier, later in itertools.pairwise(parts):
        if abs(gap := later.start_s - earlier.end_s) > _MAX_GAP_BETWEEN_PARTS_S:
            raise InputError(
                f"{path}: {later.path.name} does not go on where {earlier.path.name} ends, but {gap:+,.0f} s from "
                "there; if they are separate recordings, name each of them"
            )
    length = sum(part.clouds[topic] for part in parts)
    return ScanSource(path, f"topic {topic} of a bag", length, partial(_read, parts, topic, damage))


def _survey(paths: Sequence[Path]) -> tuple[list[_Part], InputError | None]:
    """The parts up to what is left of the first that cannot be opened, and what is wrong with that one."""
    parts = []
    for path in paths:
        try:
            with _naming_damage(path), _reader(path) as reader:
                clouds = Counter[str]()
                for connection in reader.connections:
                    clouds[connection.topic] += connection.msgcount if connection.msgtype == _CLOUD else 0
                others = {connection.msgtype for connection in reader.connections} - {_CLOUD}
                parts.append(_Part(path, +clouds, others, reader.start_time / 1e9, reader.end_time / 1e9))
        except InputError as error:
            if left := [(topic, ns / 1e9) for topic, kind, ns, _ in salvage(path) if kind == _CLOUD]:
                topics, seconds = zip(*left, strict=True)
                parts.append(_Part(path, Counter(topics), set(), min(seconds), max(seconds), is_cut=True))
            return parts, error
    return parts, None


def _choose_topic(path: Path, parts: list[_Part], wanted: str | None) -> str:
    clouds = sum((part.clouds for part in parts), Counter[str]())
    if not clouds:
        others = ", ".join(sorted(set().union(*(part.other_types for part in parts)))) or "nothing"
        raise InputError(f"{path}: it holds no PointCloud2 messages, only {others}")
    matches = [topic for topic in clouds if wanted is None or topic.lstrip("/") == wanted.lstrip("/")]
    if len(matches) != 1:
        cause = "it has several cloud topics" if matches else f"it has no cloud topic {wanted}"
        listing = ", ".join(f"{topic} ({count:,} scans)" for topic, count in sorted(clouds.items()))
        raise InputError(f"{path}: {cause}; choose with --topic among {listing}")
    return matches[0]


def _read(parts: list[_Part], topic: str, damage: InputError | None) -> Generator[Scan, None, None]:
    time, previously_received = -np.inf, -np.inf
    for path, number, received, message in _messages(parts, topic):
        name = f"{path.name} message {number}"
        stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        # Some drivers leave the stamp at zero, repeat it or step back: the recorder's clock bridges that.
        if stamp > max(time, 0):
            time = stamp
        else:
            time = time + received - previously_received if np.isfinite(time) else received
        previously_received = received
        points, times = _unpack(message, f"{path}, message {number}")
        yield Scan(points, time, since_earliest(times), name)
    if damage:
        raise damage


def _messages(parts: list[_Part], topic: str) -> Iterator[tuple[Path, int, float, Any]]:
    """Each cloud's file, its number there, the second at which it was recorded, and the message."""
    for part in parts:
        # The standard definitions, so that a bag's custom types, readable or not, do not matter.
        if _is_ros1(part.path):
            deserialize = get_typestore(Stores.ROS1_NOETIC).deserialize_ros1
        else:
            deserialize = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr
        with _naming_damage(part.path):
            for number, (received_ns, data) in enumerate(_serialized(part, topic), 1):
                yield part.path, number, received_ns / 1e9, deserialize(data, _CLOUD)


def _serialized(part: _Part, topic: str) -> Iterator[tuple[int, bytes]]:
    if part.is_cut:
        yield from ((ns, data) for name, kind, ns, data in salvage(part.path) if (name, kind) == (topic, _CLOUD))
        return
    with _reader(part.path) as reader:
        connections = [found for found in reader.connections if (found.topic, found.msgtype) == (topic, _CLOUD)]
        yield from ((ns, data) for _, ns, data in reader.messages(connections))


def _unpack(cloud: Any, where: str) -> tuple[np.ndarray, np.ndarray | None]:
    """Views the fields by their offsets: they come in any order and byte order, with padding in points and rows."""
    check_point_count(cloud.height * cloud.width, where)
    if not cloud.height * cloud.width:
        return np.empty((0, 3), np.float32), None
    strides = (max(cloud.row_step, cloud.width * cloud.point_step), cloud.point_step)
    order = ">" if cloud.is_bigendian else "<"
    try:
        fields = {
            field.name: np.ndarray(
                (cloud.height, cloud.width), order + _FIELD_TYPES[field.datatype], cloud.data, field.offset, strides
            )
            for field in cloud.fields
            if field.datatype in _FIELD_TYPES
        }
    except (TypeError, ValueError) as error:
        raise InputError(f"{where}: its data is too short for {cloud.height}×{cloud.width} points") from error
    return split_fields(fields, where)


def _is_ros1(path: Path) -> bool:
    return path.suffix.lower() == ".bag" and not path.is_dir()


def _reader(path: Path) -> rosbag1.Reader | rosbag2.Reader:
    return rosbag1.Reader(path) if _is_ros1(path) else rosbag2.Reader(path)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Damage surfaces as errors of rosbags, SQLite, struct and each decompressor.
        raise InputError(
            f"{path}: it is cut short or is not a valid bag ({error}); "
            "rosbag reindex, ros2 bag reindex or mcap recover may mend it"
        ) from error
