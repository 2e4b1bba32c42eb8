"""Keeping every logged value in the run's own folder, whichever dashboard is used."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from deadreckon.report.curves import HISTORY_FILE


class History(Logger):
    def __init__(self, run: Path) -> None:
        super().__init__()
        self._file = run / HISTORY_FILE
        self._file.write_text("")

    @property
    def name(self) -> str:
        return "history"

    @property
    def version(self) -> int:
        return 0

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with self._file.open("a", encoding="utf-8") as file:
            print(json.dumps({**metrics, "step": step}), file=file)

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """The run's `config.yaml` already holds them."""
