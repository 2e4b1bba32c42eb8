"""Training curves, from the `history.jsonl` in a run's folder."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

HISTORY_FILE = "history.jsonl"


def read_history(run: Path) -> dict[str, np.ndarray]:
    """Each logged name's (N, 2) steps and values."""
    curves = defaultdict(list)
    for line in (run / HISTORY_FILE).read_text(encoding="utf-8").splitlines():
        values = json.loads(line)
        step = values.pop("step")
        for name, value in values.items():
            curves[name].append((step, value))
    return {name: np.array(curve, dtype=float) for name, curve in curves.items()}


def curves_figure(history: Mapping[str, np.ndarray], panels: Mapping[str, Sequence[str]]) -> Figure:
    """One panel for each title in `panels`, with those of its curves that were logged."""
    figure = Figure(figsize=(9.6, 3.1), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for name in names:
            if name in history:
                axes.plot(*history[name].T, label=name, marker="o" if len(history[name]) < 30 else None, markersize=3)
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend()
    return figure
