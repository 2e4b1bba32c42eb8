"""A duel's scoreboard, for the terminal and as a page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from deadreckon.netcode.duel.history import SEATS, History
from deadreckon.netcode.duel.scoreboard import Entry, settled
from deadreckon.netcode.movement import TICS_PER_SECOND, to_points
from deadreckon.report.page import Page, cell
from deadreckon.report.replay import CAPTION, Clip, replay_gif

_COLUMNS = {
    "latency_ms": "latency, ms",
    "measured_latency_ms": "measured",
    "seconds": "seconds",
    "shots": "shots",
    "hit_rate": "hit rate",
    "offline_hit_rate": "perfect aim",
    "error": "error",
    "offline_error": "offline",
}
_COSTS = {"rewind_distance": "rewound by", "added_delay_ms": "ms a tic"}
_REPLAYS, _REPLAY_FRAMES = 8, 140


def scoreboard_text(entries: Sequence[Entry]) -> str:
    header, rows = _table(entries)
    lines = [header, *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines)


def write_report(path: Path, history: History, entries: Sequence[Entry], labels: Mapping[str, Any]) -> None:
    page = Page("Duel", labels).heading("Scoreboard").table(*_table(entries))
    page.text(
        "Error: the mean distance, in map units, from where the opponent was drawn to where the server judged it to "
        "be. Offline: the offline scorer's error on the same stretch of play. Perfect aim: its hit rate for shots "
        "aimed exactly at the drawn opponent. The first half second after a switch counts for shots only."
    )
    if any(entry.figures[name] for entry in entries for name in _COSTS):
        page.text("Rewind hits the opponent that far from its true place. Wait makes every tic last that long for all.")
    if scored := [entry for entry in entries if entry.figures["error"] is not None]:
        page.figure(_bars(scored), "Each method is tried on a different stretch of play, so short ones say little.")
    page.heading("The course of the duel")
    page.figure(_course(history, scored), "The error in each frame, and both players' paths from above.")
    if clips := {_title(entry): _clip(entry) for entry in scored[:_REPLAYS] if entry.figures["samples"] >= 35}:
        page.image(replay_gif(clips), "image/gif", CAPTION)
    page.write(path)


def _table(entries: Sequence[Entry]) -> tuple[list[str], list[list[Any]]]:
    columns = _COLUMNS | {name: title for name, title in _COSTS.items() if any(e.figures[name] for e in entries)}
    rows = [[_name(entry), *(_tidy(entry.figures[name]) for name in columns)] for entry in entries]
    return ["method", *columns.values()], rows


def _tidy(value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value


def _name(entry: Entry) -> str:
    figures = entry.figures
    whose = "" if figures["player"] == SEATS[0] else "guest: "
    return f"{whose}{figures['method']}{', blended' if figures['blended'] else ''}"


def _title(entry: Entry) -> str:
    return f"{_name(entry)}, {entry.figures['latency_ms']:g} ms"


def _plain(text: str) -> str:
    """A folder's name may hold dollar signs, which matplotlib would take for mathematics."""
    return text.replace("$", r"\$")


def _bars(entries: Sequence[Entry]) -> Figure:
    figure = Figure(figsize=(9.6, 1.3 + 0.42 * len(entries)), layout="constrained")
    places = np.arange(len(entries))
    panels = {"error": ("mean error, map units", "offline"), "hit_rate": ("hit rate", "perfect aim")}
    for axes, (name, (title, other)) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        for shift, key, label, colour in ((-0.2, name, "as played", "C0"), (0.2, f"offline_{name}", other, "0.7")):
            values = np.array([entry.figures[key] for entry in entries], dtype=float)
            axes.barh(places + shift, values, height=0.4, label=label, color=colour)
        axes.set(xlabel=title, xlim=(0, 1 if name == "hit_rate" else None), ylim=(len(entries) - 0.4, -0.6))
        axes.set_yticks(places, [_plain(_title(entry)) for entry in entries])
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    return figure


def _course(history: History, entries: Sequence[Entry]) -> Figure:
    figure = Figure(figsize=(9.6, 4), layout="constrained")
    errors, above = figure.subplots(1, 2, width_ratios=(2, 1))
    for number, entry in enumerate(entries):
        for place, stint in enumerate(entry.stints):
            seconds = [sighting.row / TICS_PER_SECOND for sighting in settled(stint)]
            label = None if place else _plain(_title(entry))
            errors.plot(seconds, [s.error for s in settled(stint)], color=f"C{number}", linewidth=1, label=label)
    errors.set(xlabel="game time, s", ylabel="error, map units", ylim=(0, None))
    if entries:
        figure.legend(*errors.get_legend_handles_labels(), loc="outside lower center", ncols=5, fontsize="small")
    for name, path, colour in zip(SEATS, history.paths, ("0.1", "0.6"), strict=True):
        above.plot(*path.poses()[:, :2].T, color=colour, linewidth=1, marker="o", markevery=[0], label=name)
    above.set(xlabel="x, map units", ylabel="y, map units")
    above.set_aspect("equal", adjustable="datalim")
    above.legend()
    return figure


def _clip(entry: Entry) -> Clip:
    sightings = max(map(settled, entry.stints), key=len)[:_REPLAY_FRAMES]
    return Clip(*to_points(np.array([(sighting.true, sighting.late, sighting.drawn) for sighting in sightings]).T))
