"""A game client: it estimates the server's clock, moves its own player at once, and compensates the opponent."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from itertools import count
from statistics import median

from deadreckon.errors import DeadreckonError
from deadreckon.netcode.duel.body import RELOAD_TICS, Body
from deadreckon.netcode.duel.menu import Menu
from deadreckon.netcode.duel.opponent_view import OpponentView
from deadreckon.netcode.duel.packets import Command, Echo, Leave, Mode, Packet, Probe, Snapshot, Truth
from deadreckon.netcode.duel.player import Player, Scene
from deadreckon.netcode.duel.server_clock import ServerClock
from deadreckon.netcode.duel.wire import HOST, SILENCE_S, Wire
from deadreckon.netcode.movement import TICS_PER_SECOND

_TIC_S = 1 / TICS_PER_SECOND
_PROBE_EVERY_S = 0.037
"""No multiple of a tic, so that echoes do not always come while a frame is being drawn."""
_GRACE_S = 0.004
"""A frame runs this long after an update is due, so that no update waits for the next frame."""
_LEAD_S = 0.010
"""The least time from a frame to the tic that its command is for."""


class Client:
    """`show` draws each frame. The first answer may take `join_within_s`."""

    def __init__(
        self,
        wire: Wire,
        port: int,
        key: bytes,
        join_within_s: float,
        player: Player,
        menu: Menu,
        show: Callable[[Scene], object] | None = None,
    ) -> None:
        self.wire, self.clock = wire, ServerClock()
        self._port, self._key, self._player, self._menu, self._show = port, key, player, menu, show
        self._opponent = OpponentView(menu.compensator(player.settings.method))
        self._snapshot: Snapshot | None = None
        self._truth: Truth | None = None
        self._commands: deque[Command] = deque(maxlen=4 * TICS_PER_SECOND)
        self._latencies_s: deque[float] = deque(maxlen=TICS_PER_SECOND)
        self._patience_s = join_within_s
        self._heard_at: float | None = None
        self._probe_at = self._last_frame = -math.inf
        self._reloaded_at, self._numbers = 0, count()

    def advance(self, now: float) -> float | None:
        if self._heard_at is None:
            self._heard_at = now
        for port, key, packet, arrival in self.wire.received(now):
            if (port, key) != (self._port, self._key):
                self.wire.dropped += 1
            elif isinstance(packet, Leave):
                return None
            else:
                self._heard_at, self._patience_s = now, SILENCE_S
                self._receive(packet, arrival)
        if self._player.has_quit:
            return None
        if now - self._heard_at > self._patience_s:
            cause = "has fallen silent" if self._snapshot else "does not answer: the code is wrong or the seat is taken"
            raise DeadreckonError(f"the duel at {HOST}:{self._port} {cause}")

        if now >= self._probe_at:
            self._probe_at = now + _PROBE_EVERY_S
            self._send(self._player.settings)
            if self._snapshot:
                self._send(Probe(now))
        if not (self._snapshot and self._latencies_s and self._opponent.is_known):
            return self._probe_at

        # Frames keep step with the updates: one falls due at each tic plus the latency.
        phase = self._player.settings.latency_ms / 1000 % _TIC_S
        frame = phase + _TIC_S * math.floor((now + self.clock.offset_s - _GRACE_S - phase) / _TIC_S)
        if frame > self._last_frame + _TIC_S / 2:
            self._last_frame = frame
            self._play_frame(self._snapshot, frame)
        return min(self._probe_at, frame + _TIC_S + _GRACE_S - self.clock.offset_s)

    def leave(self) -> None:
        self._send(Leave())

    def _receive(self, packet: Packet, arrival: float) -> None:
        match packet:
            case Echo():
                self.clock.add(packet.asked_at, packet.server_time, arrival)
            case Truth():
                self._truth = packet
            case Snapshot():
                if packet.has_update:
                    self._opponent.receive(packet)
                if self._snapshot is None or packet.beat > self._snapshot.beat:
                    self._snapshot = packet
                if self.clock.is_set:
                    self._latencies_s.append(arrival + self.clock.offset_s - packet.beat * _TIC_S)

    def _play_frame(self, snapshot: Snapshot, server_time: float) -> None:
        settings, last = self._player.settings, self._commands[-1] if self._commands else None
        waits, compensates = snapshot.mode in (Mode.WAIT, Mode.LOBBY), snapshot.mode == Mode.PLAIN
        if waits:  # The game stands still until this client has answered.
            time, tic = snapshot.tic * _TIC_S, snapshot.tic + 1
            has_answered = last is not None and (last.seen_tic, last.tic) == (snapshot.tic, tic)
        else:
            time = server_time - (snapshot.beat - snapshot.tic) * _TIC_S + settings.uplink_ms / 1000
            tic = max(math.ceil((time + _LEAD_S) / _TIC_S), snapshot.tic + 1)
            has_answered = last is not None and last.tic >= tic

        self._menu.viewer = complex(snapshot.x, snapshot.y)
        self._opponent.use(self._menu.compensator(settings.method if compensates else "nc"))
        opponent = self._opponent.body_at(time, settings.smooth and compensates)
        ghost = self._ghost(time) if settings.ghost else None
        own = self._own_body(snapshot, tic - 1)
        scene = Scene(tic, own, opponent, ghost, snapshot, 1000 * median(self._latencies_s))
        if not has_answered:
            self._add_command(scene, time)
        command = self._commands[-1]
        self._send(command)
        if self._show:
            own = own._replace(yaw=command.yaw) if waits else own.after(command.forward, command.side, command.yaw)
            self._show(scene._replace(own=own, fired=command.fire and not has_answered))

    def _add_command(self, scene: Scene, time: float) -> None:
        keys, drawn = self._player.act(scene), scene.opponent.position
        fire = keys.fire and scene.tic >= self._reloaded_at
        if fire:
            self._reloaded_at = scene.tic + RELOAD_TICS
        while self._commands and self._commands[-1].tic >= scene.tic:  # The server began to wait, and never took them.
            self._commands.pop()
        command = Command(
            number=next(self._numbers),
            tic=scene.tic,
            forward=keys.forward,
            side=keys.side,
            yaw=(scene.own.yaw + keys.turn) % 360,
            fire=fire,
            time=time,
            seen_tic=self._opponent.newest_tic,
            drawn_x=drawn.real,
            drawn_y=drawn.imag,
            measured_latency_ms=scene.measured_latency_ms,
        )
        self._commands.append(command)

    def _own_body(self, snapshot: Snapshot, tic: int) -> Body:
        """The server's word on this player, with the keys pressed since then played on top."""
        body = Body(complex(snapshot.x, snapshot.y), snapshot.yaw, complex(snapshot.step_x, snapshot.step_y))
        tics = [command.tic for command in self._commands]
        for replayed in range(snapshot.tic + 1, tic + 1):
            if earlier := bisect_right(tics, replayed):
                held = self._commands[earlier - 1]
                body = body.after(held.forward, held.side, held.yaw)
        return body._replace(yaw=self._commands[-1].yaw) if self._commands else body

    def _ghost(self, time: float) -> Body | None:
        if (truth := self._truth) is None:
            return None
        tics = min(time / _TIC_S - truth.tic, 1)
        return Body(complex(truth.x, truth.y) + tics * complex(truth.step_x, truth.step_y), truth.yaw)

    def _send(self, packet: Packet) -> None:
        self.wire.send(self._port, self._key, packet)
