"""`deadreckon compensate`: every method at each latency on one match, with the best one named."""

import argparse
import itertools
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from deadreckon.errors import InputError
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.comparison import LINEAR, best_method, contenders, score_with_radii
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.hits import DOOM_HIT_RADIUS, hits_from_all_sides
from deadreckon.netcode.level_files import load_level
from deadreckon.netcode.link import Link
from deadreckon.netcode.measures import summarise
from deadreckon.netcode.player_files import read_match
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.scoring import score
from deadreckon.netcode.smoothing_cost import SmoothedRun
from deadreckon.netcode.tracks import Tracks
from deadreckon.report import compensate as report
from deadreckon.report.replay import Clip

FORMAT_VERSION = 1
_LATENCIES_MS = (50.0, 100.0, 200.0, 300.0)
_SHOWN_LATENCY_MS = 200


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "tracks", type=Path, help="a CSV with time (s), player, x, y and optionally z, yaw (degrees), alive and segment"
    )
    add(
        "--method", action="append", default=[], metavar="M", help="a name or a run's folder; repeatable (default: all)"
    )
    add("--latency-ms", action="append", type=float, metavar="N", help="repeatable (default: 50, 100, 200 and 300)")
    add("--level", type=Path, metavar="FILE", help="the walls: a Doom .wad, or a CSV with x1, y1, x2 and y2")
    add("--up", choices="xyz", type=str.lower, help="the vertical axis (default: z)")
    add("--hit-radius", type=float, metavar="R", help="half a player's width (default: 16, as in Doom)")
    add("--jitter-ms", type=float, default=0.0, metavar="N", help="the latency's standard deviation")
    add("--loss", type=float, default=0.0, metavar="SHARE", help="of the updates, from 0 to 1")
    add("--update-hz", type=float, metavar="N", help="updates a second (default: every row)")
    add("--out", type=Path, metavar="FILE", help="the report (default: TRACKS-report.html here; with --json, none)")
    add("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> None:
    hit_radius = DOOM_HIT_RADIUS if args.hit_radius is None else args.hit_radius
    check_number("--hit-radius", hit_radius)
    link = Link(jitter_ms=args.jitter_ms, loss=args.loss, update_hz=args.update_hz)
    links = [replace(link, latency_ms=latency) for latency in sorted(set(args.latency_ms or _LATENCIES_MS))]
    out = args.out or (None if args.json else Path(f"{args.tracks.stem}-report.html"))
    if out:
        _check_free(out)
    level = args.level and load_level(args.level, args.up or "z")
    tracks = read_match(args.tracks, args.up)
    max_horizon_ms = max(Guarded.max_horizon_ms, links[-1].latency_ms)
    try:
        methods, left_out = contenders(tracks, args.method, level, max_horizon_ms)
        results = _results(tracks, methods, links, hit_radius)
    except InputError as error:
        raise InputError(f"{args.tracks}: {error}") from None
    best = best_method({name: [row["error"] for row in results if row["method"] == name] for name in methods})

    notes = [f"Left out {name}: {cause}" for name, cause in left_out.items()]
    if args.hit_radius is None:
        notes.append("Hit rates are for a player 32 units wide, as in Doom. --hit-radius gives half of your game's.")
    if args.json:
        figures = {"best": best, "hit_radius": hit_radius, "left_out": left_out, "results": results}
        print(json.dumps({"format_version": FORMAT_VERSION, **figures}))
    else:
        print(report.text_table(results), "", *notes, f"Best: {best}", sep="\n", flush=True)
    if out:
        labels = {"tracks": args.tracks.name, "level": args.level and args.level.name, "hit radius": f"{hit_radius:g}"}
        labels |= {"jitter, ms": link.jitter_ms, "loss": link.loss, "updates a second": link.update_hz}
        page = report.start_page({k: v for k, v in labels.items() if v}, f"Best: {best}", notes, results)
        shown = min(links, key=lambda link: abs(link.latency_ms - _SHOWN_LATENCY_MS))
        clips = {name: Clip.of(score(tracks, shown, methods[name])) for name in dict.fromkeys([LINEAR, best])}
        report.add_replay(page, clips, shown.latency_ms)
        method = methods[best]
        guarded = method if isinstance(method, Guarded) else Guarded(method, max_horizon_ms, level=level)
        what = f"{best} at {shown.latency_ms:g} ms"
        report.add_smoothing(page, SmoothedRun(tracks, shown, guarded), what, hit_radius)
        page.write(out)
        print(f"Report: {out}", file=sys.stderr if args.json else sys.stdout)


def _results(
    tracks: Tracks, methods: Mapping[str, Predictor], links: Sequence[Link], hit_radius: float
) -> list[dict[str, Any]]:
    results, linear_error = [], 0.0
    for link, (name, method) in tqdm(list(itertools.product(links, methods.items())), leave=False, disable=None):
        outcome, radii = score_with_radii(tracks, link, method)
        hits, errors = hits_from_all_sides(outcome.estimate, outcome.judged, hit_radius), outcome.errors
        linear_error = errors.mean() if name == LINEAR else linear_error
        figures = summarise(outcome, hits, np.arange(len(hits)))
        results.append(
            {"method": name, "latency_ms": link.latency_ms}
            | {key: value for key, value in figures.items() if key.startswith(("error", "hit", "messages", "samples"))}
            | {"ratio": float(errors.mean() / linear_error) if linear_error else None}
            | {"coverage": None if radii is None else float((errors <= radii).mean())}
        )
    return results


def _check_free(out: Path) -> None:
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"{out}: --out must name an .html file")
    if out.exists() and not report.is_earlier_report(out):
        raise InputError(f"{out} exists, and is no report of this command: choose another --out")
