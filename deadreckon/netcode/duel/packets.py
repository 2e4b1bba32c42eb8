"""What the server and its clients say to each other. Each kind of packet has one size, and each field a range."""

import struct
from enum import IntEnum
from typing import NamedTuple

from deadreckon.netcode.movement import RUN_FORWARD, RUN_SIDE

KEY_BYTES = 8
NAME_BYTES = 32
MAX_LATENCY_MS, MAX_JITTER_MS = 1000, 250
_MAGIC, _VERSION = b"DRKN", 1
_HEADER = struct.Struct(f"<4sBB{KEY_BYTES}s")
"""Magic, version, kind and the seat's secret key."""


class Mode(IntEnum):
    PLAIN = 0
    REWIND = 1
    WAIT = 2
    LOBBY = 3


class Settings(NamedTuple):
    """A client's choices. It repeats them, so this is also how it joins and shows that it is still there."""

    method: str = "nc"
    latency_ms: float = 0.0
    jitter_ms: float = 0.0
    loss: float = 0.0
    uplink_ms: float = 0.0
    smooth: bool = False
    ghost: bool = False
    remedy: int = Mode.PLAIN
    """The server heeds only the host's."""
    person: bool = False


class Probe(NamedTuple):
    asked_at: float
    """On the client's clock."""


class Echo(NamedTuple):
    asked_at: float
    server_time: float


class Command(NamedTuple):
    """One frame of a client: its keys, and what it drew, by which the server scores its method."""

    number: int
    tic: int
    """The tic that the keys are for."""
    forward: float
    side: float
    yaw: float
    fire: bool
    time: float
    """The moment of the game that the frame showed."""
    seen_tic: int
    """Of the newest update about the opponent."""
    drawn_x: float
    drawn_y: float
    measured_latency_ms: float


class Snapshot(NamedTuple):
    beat: int
    """The server's clock, in tics. The game's own `tic` falls behind it while the server waits."""
    tic: int
    mode: int
    x: float
    y: float
    yaw: float
    step_x: float
    step_y: float
    shots: int
    hits: int
    hits_taken: int
    opponent_present: bool
    has_update: bool = False
    """Dead reckoning leaves the opponent out of most snapshots, and adds its motion to the rest."""
    opponent_x: float = 0.0
    opponent_y: float = 0.0
    opponent_yaw: float = 0.0
    has_motion: bool = False
    velocity_x: float = 0.0
    velocity_y: float = 0.0
    acceleration_x: float = 0.0
    acceleration_y: float = 0.0


class Truth(NamedTuple):
    """The opponent, sent past the simulated link. It is only ever drawn, as the ghost."""

    tic: int
    x: float
    y: float
    yaw: float
    step_x: float
    step_y: float


class Leave(NamedTuple):
    """From a client that quits, or from the server at the end."""


Packet = Settings | Probe | Echo | Command | Snapshot | Truth | Leave

KINDS: tuple[type[Packet], ...] = (Settings, Probe, Echo, Command, Snapshot, Truth, Leave)
_CODES = {str: f"{NAME_BYTES}s", float: "d", int: "I", bool: "?"}
_BODIES = [struct.Struct("<" + "".join(_CODES[field] for field in kind.__annotations__.values())) for kind in KINDS]
MAX_BYTES = _HEADER.size + max(body.size for body in _BODIES)
_ANY_NUMBER = (-1e10, 1e10)
RANGES: dict[str, tuple[float, float]] = {
    "latency_ms": (0, MAX_LATENCY_MS),
    "uplink_ms": (0, MAX_LATENCY_MS),
    "jitter_ms": (0, MAX_JITTER_MS),
    "loss": (0, 0.9),
    "remedy": (Mode.PLAIN, Mode.WAIT),
    "mode": (Mode.PLAIN, Mode.LOBBY),
    "forward": (-RUN_FORWARD, RUN_FORWARD),
    "side": (-RUN_SIDE, RUN_SIDE),
    "yaw": (0, 360),
}


def encode(key: bytes, packet: Packet) -> bytes:
    kind = KINDS.index(type(packet))
    values = (value.encode() if isinstance(value, str) else value for value in packet)
    return _HEADER.pack(_MAGIC, _VERSION, kind, key) + _BODIES[kind].pack(*values)


def decode(data: bytes) -> tuple[bytes, Packet] | None:
    """The key and the packet, or None for anything that is not a whole, sane packet of this version."""
    try:
        magic, version, kind, key = _HEADER.unpack_from(data)
        values = _BODIES[kind].unpack(data[_HEADER.size :])
        packet = KINDS[kind]._make(value.rstrip(b"\0").decode() if type(value) is bytes else value for value in values)
    except (struct.error, IndexError, UnicodeDecodeError):
        return None
    is_sane = (magic, version) == (_MAGIC, _VERSION) and all(map(_is_sane, packet._fields, packet))
    return (key, packet) if is_sane else None


def _is_sane(name: str, value: str | float) -> bool:
    if isinstance(value, str):
        return value != "" and value.isprintable()
    low, high = RANGES.get(name, _ANY_NUMBER)
    return low <= value <= high
