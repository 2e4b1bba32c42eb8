"""What `train.py` asks of every datamodule."""

from abc import ABC, abstractmethod

import pytorch_lightning as pl


class DataSource(pl.LightningDataModule, ABC):
    """A datamodule that can say what its data is. Its constructor takes `cache` and checks the settings."""

    @property
    @abstractmethod
    def label(self) -> str:
        """What the results are measured on, such as `simulated`. Every output carries it."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever the training or validation data does, in a way that the settings do not show."""
