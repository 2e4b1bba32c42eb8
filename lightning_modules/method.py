"""What `train.py` asks of every method."""

from abc import ABC, abstractmethod
from typing import ClassVar

import pytorch_lightning as pl

from datamodules.source import DataSource
from deadreckon.model_folder import StoredModel


class Method(pl.LightningModule, ABC):
    """A LightningModule that can be stored as a `model/` folder, and that leaves its test figures in `results`."""

    learns: ClassVar[bool] = True
    """If not, it is never fitted."""

    def __init__(self) -> None:
        super().__init__()
        self.results: dict[str, float | str | None] = {}
        """Becomes `metrics.json`. `data` and `budget` are in it before the test starts."""

    @abstractmethod
    def export(self) -> StoredModel:
        """All that the library needs to run this method."""

    def tune(self, data: DataSource) -> None:
        """For a method that does not learn: pick its settings on the validation data, before it is stored."""

    def restore(self, stored: StoredModel) -> None:
        """Take on what `export` gave. It comes before every test, so that the test judges what was stored."""
        raise NotImplementedError(f"{type(self).__name__} learns, so it must define restore")
