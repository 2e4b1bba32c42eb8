"""What each of a duel's processes does."""

import math
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from multiprocessing.connection import Connection
from typing import NamedTuple

from deadreckon.netcode.arena import open_arena
from deadreckon.netcode.duel.bots import Marksman, opponent_bot
from deadreckon.netcode.duel.client import Client
from deadreckon.netcode.duel.menu import Menu, Source, senders
from deadreckon.netcode.duel.packets import Settings
from deadreckon.netcode.duel.referee import Referee
from deadreckon.netcode.duel.screen import SIZE, picture
from deadreckon.netcode.duel.server import Server
from deadreckon.netcode.duel.wire import Clock, Wire, bound_socket, run

STARTED = "started"


class Seat(NamedTuple):
    port: int
    key: bytes
    join_within_s: float = math.inf
    """The server may have to compile first, and the command notices by itself if its own server fails."""


def serve(
    descriptor: int, keys: Sequence[bytes], sources: Mapping[str, Source], seconds: float, seed: int, pipe: Connection
) -> None:
    """Sends `STARTED` when both players are in, and the `History` however the duel ends."""
    with socket.socket(fileno=descriptor) as udp:
        udp.set_inheritable(False)
        with open_arena() as arena:
            server = Server(Wire(udp), keys, Referee(arena.shoot), senders(sources), seconds, seed)
            server.on_start = partial(pipe.send, STARTED)
            try:
                run([server], Clock(), pipe.poll)
            finally:
                pipe.send(server.history)


def play_as_bot(
    seat: Seat,
    opponent: str | None,
    settings: Settings,
    sources: Mapping[str, Source],
    seed: int,
    draws: bool,
    pipe: Connection,
) -> None:
    """As the `opponent` named, or else as the marksman. With `draws`, it draws off screen what a person would see."""
    player = Marksman(settings) if opponent is None else opponent_bot(opponent, settings, seed)
    with Menu(sources) as menu, bound_socket() as udp:
        show = partial(picture, menu.enter_context(open_arena(SIZE, colour=True))) if draws else None
        run([Client(Wire(udp), *seat, player, menu, show)], Clock(), pipe.poll)


def play_in_window(
    seat: Seat, arrows_seat: Seat | None, settings: Settings, sources: Mapping[str, Source], pipe: Connection
) -> None:
    # Here, so that a headless duel never loads pygame.
    from deadreckon.netcode.duel.people import ArrowKeys, Person
    from deadreckon.netcode.duel.window import open_window

    person = Person(settings, list(sources))
    with ExitStack() as stack:
        window, menu = stack.enter_context(open_window(person)), stack.enter_context(Menu(sources))
        for name in sources:  # Now, so that a switch in mid-game is instant.
            menu.compensator(name)
        clients = [Client(Wire(stack.enter_context(bound_socket())), *seat, person, menu, window.show)]
        if arrows_seat:
            clients.append(Client(Wire(stack.enter_context(bound_socket())), *arrows_seat, ArrowKeys(person), Menu({})))
        window.take_mouse()
        run(clients, Clock(), pipe.poll)
