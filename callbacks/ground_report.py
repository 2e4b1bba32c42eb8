"""A ground segmentation run's `report.html`, and its pictures for the dashboard."""

from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl

from callbacks.dashboard import log_figures, log_table
from deadreckon.lidar.ground import segment_ground
from deadreckon.lidar.ground.labels import mean_scores
from deadreckon.report.curves import curves_figure, read_history
from deadreckon.report.ground import ground_figure
from deadreckon.report.page import Page

_HEADER = ("segmenter", "precision, %", "recall, %", "F1, %")
_CURVES = {"cross-entropy + Lovász loss": ["train/loss"], "F1, %": ["val/f1"]}


class GroundReport(pl.Callback):
    def on_test_end(self, trainer: pl.Trainer, method: Any) -> None:
        run = Path(trainer.default_root_dir)
        scans = trainer.datamodule.scans("test")  # type: ignore[attr-defined]
        page = Page("Ground segmentation", {key: value for key, value in method.results.items() if "/" not in key})
        rows = [[name, *mean_scores(scores).values()] for name, scores in method.tested.items()]
        page.table(_HEADER, ([name, *(None if v is None else f"{v:.2f}" for v in values)] for name, *values in rows))
        page.text(f"Means over {len(scans):,} test scans. Unlabelled points, outliers and vegetation are not scored.")

        f1 = [scores.f1 for scores in method.tested["network"]]
        ranked = np.argsort(f1)
        figures = {}
        for name, number in (("median scan", ranked[len(ranked) // 2]), ("worst scan", ranked[0])):
            points, classes = scans[number].read()
            title = f"Test scan {number} ({method.results['data']}): F1 {f1[number]:.2f}"
            figures[name] = ground_figure(points, segment_ground(points, method.network.segment), title, classes)
            page.heading(f"The network's {name}").figure(figures[name], "Slices stretch the heights.")
        curves = curves_figure(read_history(run), _CURVES)
        page.heading("Training").figure(curves, "It trains on augmented wedges, and validates on whole scans.")
        page.write(run / "report.html")
        log_figures(trainer, figures)
        log_table(trainer, "ground scores", _HEADER, rows)
