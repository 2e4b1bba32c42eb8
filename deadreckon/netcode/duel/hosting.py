"""Starting a duel's processes, and seeing them to the end."""

import logging
import secrets
import select
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

from deadreckon.errors import DeadreckonError, InputError
from deadreckon.netcode.duel.crew import Job, Worker
from deadreckon.netcode.duel.history import History
from deadreckon.netcode.duel.jobs import STARTED, Seat, play_as_bot, play_in_window, serve
from deadreckon.netcode.duel.menu import Source
from deadreckon.netcode.duel.packets import KEY_BYTES, Settings
from deadreckon.netcode.duel.wire import SILENCE_S, bound_socket

ARROWS, GUEST = "arrows", "guest"
"""The opponents who are people."""
_POLL_S = 0.1
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    """The host's, who is a bot unless `person` is set. As in the paper, only the host's link lags, and a guest's."""
    sources: Mapping[str, Source]
    opponent: str
    seconds: float
    seed: int = 0


def host(plan: Plan, should_stop: Callable[[], bool]) -> History:
    """Once the duel has started, what was played is returned whatever fails."""
    keys = [secrets.token_bytes(KEY_BYTES) for _ in range(2)]
    with ExitStack() as stack:
        with bound_socket() as udp:
            seats = [Seat(udp.getsockname()[1], key) for key in keys]
            job = partial(serve, udp.fileno(), keys, plan.sources, plan.seconds, plan.seed)
            server = Worker("server", job, [udp.fileno()])
        stack.callback(server.close)
        workers = [server]
        for name, client in _client_jobs(plan, seats).items():
            workers.append(stack.enter_context(closing(Worker(name, client))))
        for worker in workers:
            stack.callback(worker.ask_to_stop)
        if plan.opponent == GUEST:
            log.info("The second person runs: deadreckon duel --join %d-%s", seats[1].port, keys[1].hex())
        return _watch(server, workers, should_stop)


def join(code: str, settings: Settings, sources: Mapping[str, Source], should_stop: Callable[[], bool]) -> None:
    """Play as the guest in another command's duel."""
    port, _, key = code.strip().partition("-")
    try:
        seat = Seat(int(port), bytes.fromhex(key), SILENCE_S)
    except ValueError:
        seat = Seat(0, b"")
    if not (0 < seat.port < 2**16 and len(seat.key) == KEY_BYTES):
        raise InputError(f"{code!r} is not a code to join with; `deadreckon duel --opponent guest` prints one")
    with closing(Worker("guest", partial(play_in_window, seat, None, settings, sources))) as guest:
        while not should_stop():
            if select.select([guest], [], [], _POLL_S)[0]:
                if error := guest.receive():
                    raise error
                return


def _client_jobs(plan: Plan, seats: list[Seat]) -> dict[str, Job]:
    headless, jobs = not plan.settings.person, dict[str, Job]()
    if headless:
        jobs["host"] = partial(play_as_bot, seats[0], None, plan.settings, plan.sources, plan.seed, True)
    else:
        arrows_seat = seats[1] if plan.opponent == ARROWS else None
        jobs["host"] = partial(play_in_window, seats[0], arrows_seat, plan.settings, plan.sources)
    if plan.opponent not in (ARROWS, GUEST):
        jobs["opponent"] = partial(play_as_bot, seats[1], plan.opponent, Settings(), {}, plan.seed, headless)
    return jobs


def _watch(server: Worker, workers: list[Worker], should_stop: Callable[[], bool]) -> History:
    history, has_started, running = None, False, list(workers)
    while server in running:
        if should_stop():
            server.ask_to_stop()
        for worker in select.select(running, [], [], _POLL_S)[0]:
            message = worker.receive()
            if isinstance(message, History):
                history = message
            elif message == STARTED:
                has_started = True
                log.info("The duel has begun. Ctrl-C ends it, and keeps what was played.")
            else:
                running.remove(worker)
                if message and not has_started:
                    raise message
                if message:
                    log.warning("The %s has dropped out: %s.", worker.name, message)
                if not has_started:
                    server.ask_to_stop()
    if history is None:
        raise DeadreckonError("the server ended without handing over what was played")
    return history
