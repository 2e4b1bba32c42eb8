"""An odometry run's `report.html`, and its pictures for the dashboard."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
from scipy.spatial import KDTree

from callbacks.dashboard import log_figures, log_points, log_table
from deadreckon.lidar.network.matcher import NetworkMatcher
from deadreckon.lidar.posed_drives import PosedDrive
from deadreckon.report.curves import curves_figure, read_history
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
        page.write(run / "report.html")
        log_figures(trainer, figures)
        rows = ([name, *(method.results[f"test/{name}/{key}"] for key in SCORE_TITLES)] for name in method.tested)
        log_table(trainer, "drift by drive", ["drive", *SCORE_TITLES.values()], rows)
        if method.learns:
            _log_mask(trainer, method.matcher(), trainer.datamodule.drives["test"][0])  # type: ignore[attr-defined]


def _log_mask(trainer: pl.Trainer, matcher: NetworkMatcher, drive: PosedDrive) -> None:
    """An early scan, each point coloured by the mask's weight at the nearest point that the mask judged."""
    scans = list(islice(drive.posed_points(), 3))[-2:]
    frames = [frame for points, _ in scans if (frame := matcher.prepare(points))]
    if len(frames) == 2:
        weights = matcher.estimate(frames[0], frames[1], np.linalg.solve(scans[0][1], scans[1][1])).weights[0]
        cloud = frames[0][0]
        xyz = cloud.xyz[0, : cloud.counts[0]].cpu().numpy()
        _, nearest = KDTree(xyz[: len(weights)]).query(xyz)
        log_points(trainer, "mask", xyz, weights.cpu().numpy()[nearest])
