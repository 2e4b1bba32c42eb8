"""An odometry run's `report.html`, and its pictures for the dashboard."""

from pathlib import Path
from typing import Any

import pytorch_lightning as pl

from callbacks.dashboard import log_figures
from deadreckon.report.curves import curves_figure, read_history
from deadreckon.report.odometry import add_odometry
from deadreckon.report.page import Page

_CURVES = {
    "loss": ["train/loss", "val/loss"],
    "error of a pair's pose, m": ["train/error_m", "val/error_m"],
    "the loss's learned weights": ["s_x", "s_q"],
}


class OdometryReport(pl.Callback):
    def on_test_end(self, trainer: pl.Trainer, method: Any) -> None:
        run = Path(trainer.default_root_dir)
        page = Page("LiDAR odometry", {key: value for key, value in method.results.items() if "/" not in key})
        figures = add_odometry(page, method.tested)
        if method.learns:
            curves = curves_figure(read_history(run), _CURVES)
            page.heading("Training").figure(curves, "Training pairs are augmented, and validation pairs are not.")
        page.write(run / "report.html")
        log_figures(trainer, figures)
