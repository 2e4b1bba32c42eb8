"""A compensation run's `report.html`."""

from pathlib import Path
from typing import Any

import pytorch_lightning as pl

from deadreckon.report.page import Page


class LatencyReport(pl.Callback):
    def on_test_end(self, trainer: pl.Trainer, method: Any) -> None:
        page = Page("Latency compensation").table(["measure", "value"], method.results.items())
        page.write(Path(trainer.default_root_dir, "report.html"))
