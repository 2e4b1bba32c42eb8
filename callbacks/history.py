"""Keeping every logged value in the run's own folder, whichever dashboard is used."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from deadreckon.atomic import write_text
from deadreckon.report.curves import HISTORY_FILE


class History(Logger):
    def __init__(self, run: Path) -> None:
        super().__init__()
        self._file = run / HISTORY_FILE
        self._file.touch()

    @property
    def name(self) -> str:
        return "history"

    @property
    def version(self) -> int:
        return 0

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with self._file.open("a", encoding="utf-8") as file:
            file.write(json.dumps({**metrics, "step": step}) + "\n")

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """The run's `config.yaml` already holds them."""


def take_over_history(trainer: pl.Trainer, earlier_run: Path, last_epoch: float = float("inf")) -> None:
    """Start this run's curves, in its folder and its dashboard, with the earlier run's up to the end of an epoch."""
    file = earlier_run / HISTORY_FILE
    # What follows the last line break is nothing, or a line that a kill cut short.
    lines = file.read_text(encoding="utf-8").split("\n")[:-1] if file.is_file() else []
    rows = [row for row in map(json.loads, lines) if row.get("epoch", 0) <= last_epoch]
    write_text(Path(trainer.default_root_dir, HISTORY_FILE), "".join(json.dumps(row) + "\n" for row in rows))
    for row in rows:
        step = row.pop("step")
        for logger in trainer.loggers:
            if not isinstance(logger, History):
                logger.log_metrics(row, step)
