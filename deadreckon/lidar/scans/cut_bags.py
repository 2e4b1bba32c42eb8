"""What is left of a bag that was cut short. rosbags needs the index at a file's end, so these read from its start."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.typesys.msg import normalize_msgtype

Message = tuple[str, str, int, bytes]
"""Its topic, its type, the nanosecond at which it was recorded, and its data."""

_ROS1_MAGIC, _MCAP_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"


def salvage(path: Path) -> Iterator[Message]:
    """The messages before the damage. The caller knows already that there is some, and reports it."""
    with suppress(Exception):
        yield from {".bag": _ros1, ".mcap": _mcap, ".db3": _sqlite}[path.suffix.lower()](path)


def _ros1(path: Path) -> Iterator[Message]:
    connections = {}
    with path.open("rb") as file:
        file.seek(len(_ROS1_MAGIC))
        for header, data in _ros1_records(file, path.stat().st_size):
            if header.get_uint8("op") == RecordType.CONNECTION:
                details = Header.read(io.BytesIO(len(data).to_bytes(4, "little") + data))
                kind = normalize_msgtype(details.get_string("type"))
                connections[header.get_uint32("conn")] = header.get_string("topic"), kind
            elif header.get_uint8("op") == RecordType.MSGDATA:
                yield *connections[header.get_uint32("conn")], header.get_time("time"), data


def _ros1_records(stream: BinaryIO, size: int) -> Iterator[tuple[Header, bytes]]:
    while stream.tell() < size:
        header, length = Header.read(stream), read_uint32(stream)
        if header.get_uint8("op") != RecordType.CHUNK:
            yield header, read_bytes(stream, length)
        elif (compression := header.get_string("compression")) != "none":  # Plain records simply follow.
            chunk = decompressors[compression](read_bytes(stream, length))
            yield from _ros1_records(io.BytesIO(chunk), len(chunk))


def _mcap(path: Path) -> Iterator[Message]:
    reader = McapReader(path)
    with path.open("rb") as reader.bio:
        reader.data_start, reader.data_end = len(_MCAP_MAGIC), path.stat().st_size
        with suppress(Exception):  # It collects the connections until it meets the damage.
            reader.meta_scan()
        for connection, received_ns, data in reader.messages_scan(reader.connections):
            yield connection.topic, connection.msgtype, received_ns, data


def _sqlite(path: Path) -> Iterator[Message]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Or SQLite refuses a file that is shorter than it should be.
        topics = {number: (name, kind) for number, name, kind in database.execute("SELECT id, name, type FROM topics")}
        for number, received_ns, data in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            yield *topics[number], received_ns, data
