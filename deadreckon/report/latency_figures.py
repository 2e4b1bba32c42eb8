"""The plots of a latency report."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_MARKERS = "osD^vP"


class Measured(NamedTuple):
    latency_ms: float
    value: float
    low: float
    high: float


def by_latency_figure(panels: Mapping[str, Mapping[str, Sequence[Measured]]]) -> Figure:
    """For each titled measure, a line for each method; or a bar, if there is only one latency."""
    figure = Figure(figsize=(9.6, 3.8), layout="constrained")
    for axes, (title, methods) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        latencies = sorted({point.latency_ms for points in methods.values() for point in points})
        for number, (method, points) in enumerate(methods.items()):
            latency, value, low, high = np.array(sorted(points)).T
            style: dict[str, Any] = {
                "yerr": np.maximum([value - low, high - value], 0),
                "capsize": 2,
                "label": _plain(method),
            }
            if len(latencies) > 1:
                axes.errorbar(latency, value, marker=_MARKERS[number % len(_MARKERS)], markersize=4, **style)
            else:
                axes.bar(number, value, hatch="//" * (number // 10), **style)  # There are ten colours.
        axes.set(xticks=latencies if len(latencies) > 1 else [], ylim=(0, None))
        _label(axes, "latency, ms" if len(latencies) > 1 else f"at {latencies[0]:g} ms", title)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    return figure


def hit_curves_figure(curves: Mapping[str, Sequence[Sequence[float]]]) -> Figure:
    figure = Figure(figsize=(9.6, 3.1), layout="constrained")
    titles = {"sideways": "error across the line of fire, units", "depth": "error along the line of fire, units"}
    for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        axes.plot(*np.array(curves[name]).T, "o-", markersize=4)
        axes.set_ylim(-0.04, 1.04)
        _label(axes, title, "hit rate")
    return figure


def movement_figure(movements: Mapping[str, Mapping[str, Any]]) -> Figure:
    """By method, what `netcode.policy_play.compare_movement` gave against the same recordings."""
    figure = Figure(figsize=(9.6, 3.3), layout="constrained")
    titles = {"speed": "speed, units/s", "turn": "turning, deg/s"}
    for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        first = next(iter(movements.values()))[name]
        axes.stairs(first["recorded"], first["edges"], fill=True, color="0.82", label="recorded")
        for method, movement in movements.items():
            axes.stairs(movement[name]["played"], movement[name]["edges"], linewidth=1.8, label=_plain(method))
        _label(axes, f"{title} (the last bin holds all beyond)", "share of tics")
    axes.legend()
    return figure


def history_figure(errors_by_history: Sequence[Sequence[float]]) -> Figure:
    figure = Figure(figsize=(4.8, 2.8), layout="constrained")
    axes = figure.subplots()
    histories, errors = np.array(errors_by_history).T
    axes.plot(histories, errors, "o-")
    axes.set(xticks=histories, ylim=(0, None))
    _label(axes, "H, positions fitted", "mean error on validation")
    return figure


def _plain(name: str) -> str:
    return name.replace("$", r"\$")


def _label(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
