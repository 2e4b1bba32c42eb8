"""`deadreckon duel`: play over a lagging link, and try each cure."""

import argparse
import json
import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from deadreckon.atomic import write_text
from deadreckon.errors import DeadreckonError, InputError, MissingDependencyError, install_advice

if TYPE_CHECKING:
    from deadreckon.netcode.duel.history import History
    from deadreckon.netcode.duel.hosting import Plan

MAX_SECONDS, HEADLESS_SECONDS = 3600, 20
_REMEDIES = ("rewind", "wait")
_FORMAT_VERSION = 1
log = logging.getLogger("deadreckon.netcode.duel")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--method",
        default="sor",
        help="nc, for, sor, sor_circle, dr, maadr, physics, forecaster, drl, bc, gail or a run's folder (default: sor)",
    )
    add("--also", nargs="+", default=[], metavar="RUN", help="more runs' folders to switch to while playing")
    add("--remedy", choices=_REMEDIES, help="have the server rewind or wait, in place of a method")
    add(
        "--opponent",
        default="left_right",
        help="a pattern: left_right, circle, zigzag; an agent: bc, gail or a run's folder; or a second person: "
        "arrows, at this keyboard, or guest, who joins (default: left_right)",
    )
    add("--latency-ms", type=float, default=200.0, metavar="MS", help="one way, from the server (default: 200)")
    add("--jitter-ms", type=float, default=0.0, metavar="MS", help="the latency's standard deviation (default: 0)")
    add("--loss", type=float, default=0.0, metavar="SHARE", help="of the server's packets, 0 to 0.9 (default: 0)")
    add("--uplink-ms", type=float, default=0.0, metavar="MS", help="the way back to the server (default: 0)")
    add("--ghost", action="store_true", help="show the opponent's true position too")
    add("--blend", action="store_true", help="blend corrections in, with Smoother")
    add("--headless", action="store_true", help="two bots play, and no window opens")
    add("--seconds", type=float, help=f"end after this long (default: {HEADLESS_SECONDS} headless, or else an hour)")
    add("--seed", type=int, default=0, help="for the opponent and the link (default: 0)")
    add("--out", type=Path, metavar="DIR", help="a new folder for the duel (default: outputs/duels/DATE_TIME)")
    add("--json", action="store_true", help="print error, hit_rate, tics_per_second and the rest as JSON")
    add("--join", metavar="CODE", help="be the second person in a duel that was started with --opponent guest")


def run(args: argparse.Namespace) -> None:
    if not all(map(find_spec, ("vizdoom", "pygame"))):
        raise MissingDependencyError(f"the duel needs ViZDoom: {install_advice('train')}")
    from deadreckon.netcode.duel.hosting import host, join
    from deadreckon.netcode.duel.saving import save_duel

    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    plan = _plan(args)
    with _noting_signals() as signals:
        if args.join:
            join(args.join, plan.settings, plan.sources, lambda: bool(signals))
            log.info("The duel is over for you. Its scoreboard and recording go to the host.")
            return
        folder = args.out or Path("outputs", "duels", f"{datetime.now():%Y-%m-%d_%H-%M-%S-%f}"[:-3])
        with _kept_if_filled(folder):
            log.info("Starting the server and the clients.")
            history = host(plan, lambda: bool(signals))
            if history.tic:
                save_duel(folder, history)
                log.info("Saved in %s. Scoring it.", folder)
    if history.tic:
        _report(folder, plan, history, args.json)
    if signals:
        raise SystemExit(128 + signals[0])
    if not history.tic:
        raise DeadreckonError("the duel ended before it began, so nothing was saved")


def _plan(args: argparse.Namespace) -> "Plan":
    from deadreckon.netcode.checks import check_number
    from deadreckon.netcode.duel.bots import opponent_bot
    from deadreckon.netcode.duel.hosting import ARROWS, GUEST, Plan
    from deadreckon.netcode.duel.menu import BUILT_IN, named_sources
    from deadreckon.netcode.duel.packets import RANGES, Mode, Settings

    link = {name: getattr(args, name) for name in ("latency_ms", "jitter_ms", "loss", "uplink_ms")}
    for name, value in link.items():
        check_number(f"--{name.replace('_', '-')}", value, *RANGES[name])
    seconds = args.seconds if args.seconds is not None else HEADLESS_SECONDS if args.headless else MAX_SECONDS
    check_number("--seconds", seconds, 1, MAX_SECONDS)
    check_number("--seed", args.seed, whole=True)
    method, remedy = ("nc", args.method) if args.method in _REMEDIES else (args.method, args.remedy)
    if args.headless and (args.join or args.also or args.opponent in (ARROWS, GUEST)):
        raise InputError("--join, --also and a second person need a window; leave them out, or --headless")
    if args.join and (remedy or args.out or args.json or args.seconds):
        raise InputError("--remedy, --seconds, --out and --json are for the host to give, not the guest")

    sources = named_sources([method, *args.also])
    if args.opponent not in (ARROWS, GUEST):
        opponent_bot(args.opponent, Settings(), args.seed)  # To refuse a wrong one before anything starts.
    mode = Mode[remedy.upper()] if remedy else Mode.PLAIN
    settings = Settings(
        next(iter(sources)), **link, smooth=args.blend, ghost=args.ghost, remedy=mode, person=not args.headless
    )
    return Plan(settings, sources if args.headless else BUILT_IN | sources, args.opponent, seconds, args.seed)


def _report(folder: Path, plan: "Plan", history: "History", as_json: bool) -> None:
    from deadreckon.netcode.duel.menu import Menu
    from deadreckon.netcode.duel.scoreboard import scoreboard, summary
    from deadreckon.report.duel import scoreboard_text, write_report

    with Menu(plan.sources) as menu:
        entries = scoreboard(history, menu)
    figures = {"format_version": _FORMAT_VERSION, **summary(history, entries), "folder": str(folder)}
    write_text(folder / "scoreboard.json", json.dumps(figures, indent=2) + "\n")
    labels = {
        "host": "a person" if plan.settings.person else "a bot that aims exactly at what is drawn",
        "opponent": plan.opponent,
        "link": f"simulated; jitter {plan.settings.jitter_ms:g} ms, loss {plan.settings.loss:g}, "
        f"uplink {plan.settings.uplink_ms:g} ms",
        "hits": "engine",
        "tics a second": f"{figures['tics_per_second']:.1f}",
    }
    write_report(folder / "report.html", history, entries, labels)
    pace = f"{history.seconds:.1f} s at {figures['tics_per_second']:.1f} tics a second"
    print(json.dumps(figures) if as_json else f"{scoreboard_text(entries)}\n{pace}. Report: {folder / 'report.html'}")


@contextmanager
def _kept_if_filled(folder: Path) -> Iterator[None]:
    """Made before the duel, so that a place that cannot be written to costs nobody a game."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: --out takes a new or empty folder, so that no duel is overwritten")
    made = [place for place in (folder, *folder.parents) if not place.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    claim = folder / ".playing"
    claim.touch(exist_ok=False)
    try:
        yield
    finally:
        claim.unlink(missing_ok=True)
        for place in made:
            if place.is_dir() and not any(place.iterdir()):
                place.rmdir()


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Until the duel is on disk, Ctrl-C and its kin only ask for the end."""
    noted: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: noted.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield noted
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
