"""A whole duel over real UDP sockets, in one thread and on a clock that jumps, so the machine's speed plays no part."""

import select
import socket
from contextlib import ExitStack

from deadreckon.netcode.duel.bots import Marksman, opponent_bot
from deadreckon.netcode.duel.client import Client
from deadreckon.netcode.duel.menu import Menu, named_sources, senders
from deadreckon.netcode.duel.packets import Settings
from deadreckon.netcode.duel.player import Keys, Player
from deadreckon.netcode.duel.referee import Referee
from deadreckon.netcode.duel.scoreboard import scoreboard, summary
from deadreckon.netcode.duel.server import Server
from deadreckon.netcode.duel.wire import SILENCE_S, SO_TIMESTAMP, Clock, Wire, bound_socket, run
from deadreckon.netcode.hits import geometric_hits

KEYS = (b"host-key", b"guestkey")
CLIENT_EPOCH = 1.7e9
"""What the clients' clocks read when the server's reads 0."""


class VirtualClock(Clock):
    time = 0.0

    def now(self):
        return self.time

    def wait(self, sockets, until):
        if not select.select(sockets, [], [], 0)[0]:
            self.time = max(self.time, until) + 1e-5


class OnOwnClock:
    """A client whose clock is far from the server's. From `dies_at` on it does nothing, and says no goodbye."""

    def __init__(self, client):
        self.client, self.wire, self.dies_at = client, client.wire, float("inf")

    def advance(self, now):
        if now >= self.dies_at:
            self.leave = lambda: None
            return None
        wake = self.client.advance(now + CLIENT_EPOCH)
        return wake and wake - CLIENT_EPOCH

    def leave(self):
        self.client.leave()


class Scripted(Player):
    """`script(player, scene)` gives the keys, or None for none, and may change the settings or quit."""

    def __init__(self, script, **settings):
        super().__init__(Settings(**settings))
        self._script = script

    def act(self, scene):
        return self._script(self, scene) or Keys()


class VirtualDuel(ExitStack):
    def __init__(self, methods=("nc",), seconds=4, seed=0):
        super().__init__()
        self.sources = named_sources([str(method) for method in methods])
        self.clock, self.scenes = VirtualClock(), []
        wire = self.new_wire()
        self.port = wire.socket.getsockname()[1]
        self.server = Server(wire, KEYS, Referee(geometric_hits), senders(self.sources), seconds, seed)
        self.history, self.nodes = self.server.history, [self.server]

    def new_wire(self):
        udp = self.enter_context(bound_socket())
        udp.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 0)  # The kernel's stamps are of the real clock.
        return Wire(udp)

    def new_client(self, key, player, show=None):
        menu = self.enter_context(Menu(self.sources))
        return OnOwnClock(Client(self.new_wire(), self.port, key, SILENCE_S, player, menu, show))

    def seat(self, host, opponent="zigzag"):
        """The host's frames are kept in `scenes`, each with the server's time."""
        if not isinstance(opponent, Player):
            opponent = opponent_bot(str(opponent), Settings(), seed=0)
        self.host = self.new_client(KEYS[0], host, lambda scene: self.scenes.append((self.clock.time, scene)))
        self.opponent = self.new_client(KEYS[1], opponent)
        self.nodes += [self.host, self.opponent]
        return self

    def play(self):
        run(self.nodes, self.clock, lambda: self.clock.time > 300)
        with Menu(self.sources) as menu:
            self.entries = scoreboard(self.history, menu)
        self.figures = summary(self.history, self.entries)
        return self


def bots_play(method, opponent="zigzag", seconds=4, **settings):
    with VirtualDuel([method], seconds) as duel:
        return duel.seat(Marksman(Settings(next(iter(duel.sources)), **settings)), opponent).play()
