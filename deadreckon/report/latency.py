"""Latency compensation's part of a report: tables, plots and a replay for each scenario."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

from deadreckon.report.latency_figures import Measured, by_latency_figure, hit_curves_figure, movement_figure
from deadreckon.report.page import Page, cell
from deadreckon.report.replay import CAPTION, Clip, replay_gif
from deadreckon.report.runs import mean_and_spread

MEASURES = {"error": "mean error", "error_p95": "95th percentile", "hit_rate": "hit rate"}
COSTS = {
    "rewind_distance": "hit this far from its true place",
    "added_delay_ms": "delay for everyone, ms",
    "messages_per_s": "messages a second",
}
_FURTHER = {
    "action_accuracy": "actions named rightly",
    "commonest_action": "… by always guessing the commonest",
    "action_accuracy_after_change": "actions named rightly in the five tics from a change on",
    "commonest_action_after_change": "… by always guessing the commonest of those",
    "action_accuracy_at_change": "actions named rightly on the tic of a change, which no frame shows yet",
    "commonest_action_at_change": "… by always guessing the commonest of those",
    "reward": "reward a tic",
    "speed_distance": "speeds in the engine against the recorded: earth mover's distance, units/s",
    "turn_distance": "turns in the engine against the recorded: earth mover's distance, deg/s",
}
_COUNTS = ("history", "episodes", "samples", "shots")
_REPLAY_LATENCY_MS = 200


@dataclass(frozen=True, eq=False)
class Result:
    """One method, in one scenario, at one latency."""

    method: str
    scenario: str
    latency_ms: float
    seeds: Sequence[Mapping[str, Any]]
    """For each seed, the figures of `netcode.measures.summarise` and any more."""
    clip: Clip
    labels: Mapping[str, str] = field(default_factory=dict)
    """Such as what data it was measured on."""
    hit_curves: Mapping[str, Any] | None = None
    """From `netcode.hits.hit_curves`."""
    movement: Mapping[str, Any] | None = None
    """From `netcode.policy_play.compare_movement`."""

    def values(self, name: str) -> list[Any]:
        return [figures[name] for figures in self.seeds if figures.get(name) is not None]

    def measured(self, name: str) -> Measured:
        """The range is the 95% interval for one seed, and a standard deviation either way for several."""
        values = self.values(name)
        mean = statistics.fmean(values)
        if len(values) > 1:
            return Measured(self.latency_ms, mean, mean - statistics.stdev(values), mean + statistics.stdev(values))
        low, high = (next(iter(self.values(f"{name}_{end}")), mean) for end in ("low", "high"))
        return Measured(self.latency_ms, mean, low, high)


@dataclass
class Pictures:
    """What a page shows, by name, for a dashboard."""

    figures: dict[str, Figure] = field(default_factory=dict)
    gifs: dict[str, bytes] = field(default_factory=dict)


def add_comparison(page: Page, results: Sequence[Result]) -> Pictures:
    pictures = Pictures()
    for scenario, group in _grouped(results, "scenario").items():
        page.heading(f"Latency compensation: {scenario}").text(_conditions(group))
        _add_table(page, group)
        methods = _grouped(group, "method")
        if len(group) > 1:
            panels = {
                title: {method: [result.measured(name) for result in runs] for method, runs in methods.items()}
                for name, title in MEASURES.items()
            }
            figure = pictures.figures[f"{scenario}/comparison"] = by_latency_figure(panels)
            page.figure(figure, "Errors are in map units. The bars show the table's ranges.")
        latency = min((result.latency_ms for result in group), key=lambda ms: abs(ms - _REPLAY_LATENCY_MS))
        clips = {result.method: result.clip for result in group if result.latency_ms == latency}
        gif = pictures.gifs[f"{scenario}/replay"] = replay_gif(clips)
        page.image(gif, "image/gif", f"At {latency:g} ms. {CAPTION}")
        for method, runs in methods.items():
            _add_further_figures(page, method, runs)
        if movements := {result.method: result.movement for result in group if result.movement}:
            figure = pictures.figures[f"{scenario}/movement"] = movement_figure(movements)
            page.figure(figure, "Each policy at the keys in the engine, on open floor, beside the test's recordings.")
    if curves := next((result.hit_curves for result in results if result.hit_curves), None):
        figure = pictures.figures["hit curves"] = hit_curves_figure(curves)
        page.heading("What an error costs").figure(figure, "Shots in the engine at a target 300 to 600 units away.")
    return pictures


def _grouped(results: Sequence[Result], name: str) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[getattr(result, name)].append(result)
    return groups


def _conditions(results: Sequence[Result]) -> str:
    labels: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for name, value in result.labels.items():
            labels[name][value].append(result.method)
    sentences = []
    for name, values in labels.items():
        told_apart = (f"{', '.join(dict.fromkeys(methods))}: {value}" for value, methods in values.items())
        sentences.append(f"{name.capitalize()}: {'; '.join(told_apart if len(values) > 1 else values)}.")
    return " ".join(sentences)


def _add_table(page: Page, results: Sequence[Result]) -> None:
    def measure(result: Result, name: str) -> str:
        if len(result.seeds) > 1 or not result.values(f"{name}_low"):
            return mean_and_spread(result.values(name))
        _, mean, low, high = result.measured(name)
        return f"{cell(mean)} ({cell(low)}–{cell(high)})"

    costs = [name for name in COSTS if any(any(result.values(name)) for result in results)]
    rows = [
        [
            result.method,
            f"{result.latency_ms:g}",
            ", ".join(map(str, dict.fromkeys(result.values("history")))) or None,
            *(measure(result, name) for name in MEASURES),
            *(mean_and_spread(result.values(name)) for name in [*costs, "episodes"]),
            len(result.seeds),
        ]
        for result in sorted(results, key=lambda result: result.latency_ms)
    ]
    page.table(
        ["method", "latency, ms", "H", *MEASURES.values(), *map(COSTS.__getitem__, costs), "episodes", "seeds"], rows
    )
    page.text(
        "Distances are in map units. In brackets: the 95% confidence interval over episodes. "
        "After ±: the standard deviation over seeds."
    )


def _add_further_figures(page: Page, method: str, results: Sequence[Result]) -> None:
    """Those that only this method has. Latencies at which they are the same share a column."""
    shown = {*COSTS, *_COUNTS, *(f"{name}{end}" for name in MEASURES for end in ("", "_low", "_high"))}
    found = dict.fromkeys(name for result in results for name in result.seeds[0] if name not in shown)
    if names := [name for name in _FURTHER | found if name in found]:
        columns = defaultdict(list)
        for result in results:
            columns[tuple(mean_and_spread(result.values(name)) for name in names)].append(f"{result.latency_ms:g}")
        titles = [_FURTHER.get(name, name) for name in names]
        page.table([method, *(f"{', '.join(ms)} ms" for ms in columns.values())], zip(titles, *columns, strict=True))
