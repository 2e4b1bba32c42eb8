"""UDP on 127.0.0.1, and the loop that wakes a server or a client when a packet comes or its time is due."""

import select
import socket
import struct
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from deadreckon.netcode.duel.packets import MAX_BYTES, Packet, decode, encode

HOST = "127.0.0.1"
SILENCE_S = 5.0
"""After this long without a packet, the other side is taken to be gone."""
SO_TIMESTAMP = 0x400 if sys.platform == "darwin" else 29
"""Python does not name it."""
_TIMEVAL = struct.Struct("@ll" if sys.platform == "linux" else "@li")
_BURST = 256
"""How many packets are read at once, so that a flood cannot hold up a tic."""


def bound_socket() -> socket.socket:
    """On a free port. The kernel notes when each packet comes, which may be long before a busy client reads it."""
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
    udp.bind((HOST, 0))
    return udp


class Wire:
    def __init__(self, udp: socket.socket) -> None:
        udp.setblocking(False)
        self.socket = udp
        self.dropped = 0
        """Packets that were malformed, oversized or a stranger's."""

    def send(self, port: int, key: bytes, packet: Packet) -> None:
        with suppress(BlockingIOError):  # A full buffer loses the packet, as UDP may.
            self.socket.sendto(encode(key, packet), (HOST, port))

    def received(self, now: float) -> Iterator[tuple[int, bytes, Packet, float]]:
        """For each that is waiting: the sender's port, the key, the packet, and when it came by the clock of `now`."""
        wall_time = time.time()
        for _ in range(_BURST):
            try:
                data, notes, _, (host, port) = self.socket.recvmsg(MAX_BYTES + 1, socket.CMSG_SPACE(16))
            except BlockingIOError:
                return
            if host == HOST and (decoded := decode(data)):
                stamps = (_TIMEVAL.unpack_from(note) for _, _, note in notes)
                yield port, *decoded, now - sum(wall_time - seconds - micros / 1e6 for seconds, micros in stamps)
            else:
                self.dropped += 1


class Node(Protocol):
    wire: Wire

    def advance(self, now: float) -> float | None:
        """Do all that is due. Returns when the next thing is, or None once it has finished."""

    def leave(self) -> None:
        """Say goodbye."""


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def wait(self, sockets: Sequence[socket.socket], until: float) -> None:
        select.select(sockets, [], [], max(until - self.now(), 0))


def run(nodes: Sequence[Node], clock: Clock, should_stop: Callable[[], bool]) -> None:
    """Until all have finished."""
    running = list(nodes)
    try:
        while running and not should_stop():
            wakes = []
            for node in list(running):
                if (wake := node.advance(clock.now())) is None:
                    running.remove(node)
                    node.leave()
                else:
                    wakes.append(wake)
            clock.wait([node.wire.socket for node in running], min(wakes, default=0))
    finally:
        for node in running:
            node.leave()
