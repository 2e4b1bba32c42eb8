"""An odometry run's `report.html`, and its pictures for the dashboard."""

from pathlib import Path
from typing import Any

import pytorch_lightning as pl

from callbacks.dashboard import log_figures, log_points, log_table
from deadreckon.lidar.network.masked_scan import masked_scan
from deadreckon.report.curves import curves_figure, read_history
from deadreckon.report.mask import mask_figure
from deadreckon.report.odometry import SCORE_TITLES, add_odometry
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
            drive = trainer.datamodule.drives["test"][0]  # type: ignore[attr-defined]
            if masked := masked_scan(method.matcher(), drive):
                figures["mask from above"] = figure = mask_figure(*masked)
                page.heading("Mask").figure(figure, f"{drive.name}: how much each point of a scan counts in the pose.")
                log_points(trainer, "mask", masked.xyz, masked.weights)
        page.write(run / "report.html")
        log_figures(trainer, figures)
        rows = ([name, *(method.results[f"test/{name}/{key}"] for key in SCORE_TITLES)] for name in method.tested)
        log_table(trainer, "drift by drive", ["drive", *SCORE_TITLES.values()], rows)
