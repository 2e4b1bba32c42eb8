"""A compensation run's `report.html`, and its pictures, replay and table for the dashboard."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pytorch_lightning as pl

from callbacks.dashboard import log_clip, log_figures, log_table
from datamodules.players import PlayerData
from deadreckon.report.curves import curves_figure, read_history
from deadreckon.report.latency import COSTS, MEASURES, Result, add_comparison
from deadreckon.report.latency_figures import history_figure
from deadreckon.report.latency_runs import figures_of, save_result
from deadreckon.report.page import Page
from deadreckon.report.replay import Clip

_CURVES = {
    "loss": ["train/loss"],
    "reward": ["train/reward", "val/reward"],
    "error at 200 ms": ["val/error"],
    "actions named rightly": ["val/action_accuracy", "val/action_accuracy_after_change"],
}


class LatencyReport(pl.Callback):
    def on_test_end(self, trainer: pl.Trainer, method: Any) -> None:
        run = Path(trainer.default_root_dir)
        data: PlayerData = method.data
        figures = figures_of(method.results)
        labels = {key.replace("_", " "): value for key, value in method.results.items() if isinstance(value, str)}
        result = Result(
            method.name,
            data.scenario,
            data.link.latency_ms,
            [figures],
            Clip.of(method.outcome),
            labels | {"hits": data.hits_label},
            data.hit_curves(),
            method.details.get("movement"),
        )
        save_result(run, result)

        link = {name: value for name, value in asdict(data.link).items() if value}
        page = Page(f"Latency compensation with {method.name}", {"data": data.label, **link})
        pictures = add_comparison(page, [result])
        if errors := method.details.get("validation_error_by_history"):
            page.heading("Choosing H").figure(history_figure(errors), "The test took the H with the least error here.")
        if method.learns and (history := read_history(run)):
            panels = {title: names for title, names in _CURVES.items() if history.keys() & set(names)}
            page.heading("Training").figure(
                curves_figure(history, panels), "The test took the best epoch on validation."
            )
        page.write(run / "report.html")

        # A dashboard's panels are the same for every scenario.
        log_figures(trainer, {name.rpartition("/")[2]: figure for name, figure in pictures.figures.items()})
        log_clip(trainer, "replay", *pictures.gifs.values())
        rows = (
            [title, figures[name], figures.get(f"{name}_low"), figures.get(f"{name}_high")]
            for name, title in (MEASURES | COSTS).items()
        )
        log_table(trainer, "measures", ["measure", "value", "95% interval from", "to"], rows)
