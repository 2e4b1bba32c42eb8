"""The authoritative server. It also plays the network, by holding each packet back as its client's link would."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from deadreckon.netcode.duel.history import Stint
from deadreckon.netcode.duel.lane import Lane
from deadreckon.netcode.duel.packets import Command, Echo, Leave, Mode, Packet, Probe, Settings, Snapshot, Truth
from deadreckon.netcode.duel.referee import Referee
from deadreckon.netcode.duel.wire import SILENCE_S, Wire
from deadreckon.netcode.link import Link
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.predictor import Predictor

_MAX_HELD_PACKETS, _MAX_PENDING_COMMANDS = 4096, 16


@dataclass
class _Connection:
    seat: int
    port: int
    settings: Settings
    heard_at: float
    stint: Stint | None = None
    lane: Lane | None = None
    pending: deque[Command] = field(default_factory=lambda: deque(maxlen=_MAX_PENDING_COMMANDS))
    last_number: int = -1


class Server:
    """A seat belongs to whoever knows its key. `senders` are the methods that have a part to play here, by name."""

    def __init__(
        self,
        wire: Wire,
        keys: Sequence[bytes],
        referee: Referee,
        senders: Mapping[str, Predictor],
        seconds: float,
        seed: int,
    ) -> None:
        self.wire, self.history = wire, referee.history
        self._keys, self._referee, self._senders, self._seed = keys, referee, senders, seed
        self._beats_left = round(seconds * TICS_PER_SECOND)
        self._connections: dict[int, _Connection] = {}
        self._mode, self._remedy = Mode.LOBBY, Mode.PLAIN
        self._epoch: float | None = None
        self._beat = self._first_beat = 0
        self._held: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()
        self.on_start: Callable[[], None] = lambda: None

    @property
    def has_started(self) -> bool:
        return self._mode != Mode.LOBBY

    def advance(self, now: float) -> float | None:
        if self._epoch is None:
            self._epoch = now
        time = now - self._epoch
        for port, key, packet, arrival in self.wire.received(time):
            if not self._receive(port, key, packet, arrival):
                self.wire.dropped += 1
            elif connection := self._connections.get(self._keys.index(key)):
                connection.heard_at = time
        self._release(time)
        while (self._beat + 1) / TICS_PER_SECOND <= time and not self._is_over():
            self._beat += 1
            self._play_beat(time)
            self._release(time)
        if self._is_over():
            return None
        return self._epoch + min((self._beat + 1) / TICS_PER_SECOND, self._held[0][0] if self._held else math.inf)

    def leave(self) -> None:
        self.history.dropped_packets = self.wire.dropped
        for connection in self._connections.values():
            self._send(connection, Leave())

    def _is_over(self) -> bool:
        """When the time is up, or the last person has left; between bots, the last bot."""
        paths = self.history.paths
        awaited = {seat for seat, path in enumerate(paths) if path.person} or range(len(paths))
        return self.has_started and (self._beats_left <= 0 or not any(seat in self._connections for seat in awaited))

    def _receive(self, port: int, key: bytes, packet: Packet, time: float) -> bool:
        """Whether it came from a player, and is something that a player says."""
        if key not in self._keys:
            return False
        seat = self._keys.index(key)
        if seat not in self._connections and isinstance(packet, Settings):
            self._connections[seat] = _Connection(seat, port, packet, time)
            self.history.paths[seat].person |= packet.person
        connection = self._connections.get(seat)
        if connection is None or connection.port != port:
            return False
        match packet:
            case Settings():
                connection.settings = packet
            case Command():
                self.history.frames[seat] += self.has_started
                self._hold(time + connection.settings.uplink_ms / 1000, partial(self._take, connection, packet))
            case Probe() if connection.lane:
                # No exchange of packets can tell a slow way there from a slow way back, so a probe takes both alike.
                arrival = time + next(connection.lane.probe_delays)
                echo = partial(self._send, connection, Echo(packet.asked_at, arrival))
                self._hold(arrival + next(connection.lane.echo_delays), echo)
            case Leave():
                del self._connections[seat]
            case _:
                return False
        return True

    def _take(self, connection: _Connection, command: Command) -> None:
        if command.number > connection.last_number:
            connection.last_number = command.number
            connection.pending.append(command)

    def _play_beat(self, time: float) -> None:
        self._connections = {seat: c for seat, c in self._connections.items() if time - c.heard_at < SILENCE_S}
        connections = list(self._connections.values())
        if host := self._connections.get(0):
            self._remedy = Mode(host.settings.remedy)

        if self.has_started:
            self._beats_left -= 1
            self.history.seconds = time - self._first_beat / TICS_PER_SECOND
            self._step(connections)
            self._mode = self._remedy
        elif len(connections) == len(self._keys) and all(connection.pending for connection in connections):
            self._mode, self._first_beat = self._remedy, self._beat
            self.on_start()
            for connection in connections:
                connection.pending.clear()
                connection.last_number = -1  # It repeats its command until the game moves on.

        for connection in connections:
            self._send_snapshot(connection, self._lane(connection))

    def _step(self, connections: Sequence[_Connection]) -> None:
        tic, waits = self.history.tic, self._mode == Mode.WAIT
        commands: list[list[Command]] = [[] for _ in self._keys]
        for connection in connections:
            due = (c for c in connection.pending if (c.tic == tic + 1 == c.seen_tic + 1 if waits else c.tic <= tic + 1))
            commands[connection.seat] = list(due)
            if connection.stint:
                connection.stint.beats += 1
        if waits and not all(commands[connection.seat] for connection in connections):
            return

        self._referee.step(commands)
        for connection in connections:
            self.history.paths[connection.seat].last_present_tic = tic + 1
            for command in commands[connection.seat]:
                connection.pending.remove(command)
                if connection.stint and len(connections) == len(self._keys):
                    self._referee.score(connection.stint, command)
            if waits:
                connection.pending.clear()
            if connection.stint:
                connection.stint.tics += 1

    def _lane(self, connection: _Connection) -> Lane:
        """A new one, with a new stint, if anything that bears on the score has changed."""
        settings, stint = connection.settings._replace(ghost=False, remedy=Mode.PLAIN), connection.stint
        if not (stint and connection.lane and (stint.settings, stint.mode) == (settings, self._mode)):
            seed = self._seed + self.history.tic
            link = Link(settings.latency_ms, settings.jitter_ms, settings.loss, uplink_ms=settings.uplink_ms, seed=seed)
            stint = connection.stint = Stint(connection.seat, settings, self._mode, link, self.history.tic)
            connection.lane = Lane(link, self._senders.get(stint.method))
            if self.has_started:
                self.history.stints.append(stint)
        return connection.lane

    def _send_snapshot(self, connection: _Connection, lane: Lane) -> None:
        seat, other, tic = connection.seat, 1 - connection.seat, self.history.tic
        own, opponent = self.history.paths[seat].bodies[-1], self.history.paths[other].bodies[-1]
        score = self._referee.shots[seat], self._referee.hits[seat], self._referee.hits[other]
        fields: list[Any] = [self._beat, tic, self._mode, *own.pose, own.step.real, own.step.imag, *score]
        fields.append(other in self._connections)
        is_sent, motion = lane.update(self.history.paths[other])
        if is_sent:
            fields += [True, *opponent.pose, *(() if motion is None else (True, *motion.ravel()))]
        arrival = self._beat / TICS_PER_SECOND + next(lane.snapshot_delays)
        self._hold(arrival, partial(self._send, connection, Snapshot(*fields)))
        if connection.settings.ghost:
            self._send(connection, Truth._make([tic, *opponent.pose, opponent.step.real, opponent.step.imag]))

    def _send(self, connection: _Connection, packet: Packet) -> None:
        self.wire.send(connection.port, self._keys[connection.seat], packet)

    def _hold(self, until: float, action: Callable[[], None]) -> None:
        if until < math.inf and len(self._held) < _MAX_HELD_PACKETS:
            heapq.heappush(self._held, (until, next(self._order), action))

    def _release(self, time: float) -> None:
        while self._held and self._held[0][0] <= time:
            heapq.heappop(self._held)[2]()
