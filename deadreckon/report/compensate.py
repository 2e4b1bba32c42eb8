"""The table and the page of `deadreckon compensate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from deadreckon.netcode.comparison import LINEAR
from deadreckon.netcode.smoothing_cost import Picture, SmoothedRun
from deadreckon.report.latency_figures import Measured, by_latency_figure
from deadreckon.report.page import Page, cell
from deadreckon.report.replay import CAPTION, Clip, replay_gif

TITLE = "Latency compensation on your tracks"
_HALF_LIVES_MS = (0, 15, 30, 60, 120)
_COLUMNS = {
    "method": "method",
    "latency_ms": "latency, ms",
    "error": "mean error",
    "ratio": "÷ linear",
    "error_p95": "95th percentile",
    "hit_rate": "hit rate",
    "coverage": "within radius",
    "messages_per_s": "messages a second",
}

Results = Sequence[Mapping[str, Any]]
"""For each method and latency: the figures of `netcode.measures.summarise`, and the rest of `_COLUMNS`."""


def text_table(results: Results) -> str:
    header, rows = _table(results)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = []
    for number, row in enumerate([header, *rows]):
        if number > 1 and row[1] != rows[number - 2][1]:
            lines.append("")
        lines.append("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]))
    return "\n".join(lines)


def start_page(labels: Mapping[str, Any], verdict: str, notes: Sequence[str], results: Results) -> Page:
    page = Page(TITLE, labels).heading(verdict)
    for note in notes:
        page.text(note)
    panels: dict[str, dict[str, list[Measured]]] = {}
    for name in ("error", "hit_rate"):
        for result in results:
            ends = (result[name] if result[key] is None else result[key] for key in (f"{name}_low", f"{name}_high"))
            measured = Measured(result["latency_ms"], result[name], *ends)
            panels.setdefault(_COLUMNS[name], {}).setdefault(result["method"], []).append(measured)
    page.figure(by_latency_figure(panels), "The bars are 95% confidence intervals over the players' lives.")
    return page.table(*_table(results)).text(
        f"Errors are horizontal distances in the file's units. {LINEAR} extends the last two positions, as game "
        "engines do; every other method runs with Compensator's guards. A hit is geometric: the share of shots at the "
        "estimate, from eight bearings, that meet the player's box."
    )


def add_replay(page: Page, clips: Mapping[str, Clip], latency_ms: float) -> None:
    page.heading(f"Replay at {latency_ms:g} ms").image(replay_gif(clips), "image/gif", CAPTION)


def add_smoothing(page: Page, run: SmoothedRun, what: str, hit_radius: float) -> None:
    pictures = {half_life: run.picture(run.drawn(half_life), hit_radius) for half_life in _HALF_LIVES_MS}
    truth = run.picture(run.outcome.true, hit_radius)
    rows = {f"{half_life} ms" if half_life else "no Smoother": picture for half_life, picture in pictures.items()}
    page.heading(f"What smoothing costs: {what}").table(
        ["half-life", "mean error", "hit rate", "jerkiness"],
        [[name, p.error, p.hit_rate, p.jerkiness] for name, p in (rows | {"the true path": truth}).items()],
    )
    page.figure(
        _smoothing_figure(rows, truth),
        "Jerkiness is the mean change in the drawn velocity between frames, in units a second, at one frame an update.",
    )


def is_earlier_report(path: Path) -> bool:
    with path.open("rb") as file:
        return f"<title>{TITLE}</title>".encode() in file.read(1000)


def _table(results: Results) -> tuple[list[str], list[list[str]]]:
    names = [name for name in _COLUMNS if any(result[name] is not None for result in results)]
    ranked = sorted(results, key=lambda result: (result["latency_ms"], result["error"]))
    rows = [
        [result["method"], f"{result['latency_ms']:g}", *(cell(result[name]) for name in names[2:])]
        for result in ranked
    ]
    return [_COLUMNS[name] for name in names], rows


def _smoothing_figure(pictures: Mapping[str, Picture], truth: Picture) -> Figure:
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    points = [(picture.error, picture.jerkiness) for picture in pictures.values()]
    axes.plot(*zip(*points, strict=True), marker="o")
    for name, point in zip(pictures, points, strict=True):
        axes.annotate(name, point, xytext=(6, 4), textcoords="offset points")
    axes.axhline(truth.jerkiness, color="grey", linestyle="--", label="the true path")
    axes.margins(0.12)
    axes.set(xlabel="mean error", ylabel="jerkiness", ylim=0)
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
