"""Stopping a training that has diverged, before it can overwrite a sound checkpoint."""

from pathlib import Path

import pytorch_lightning as pl
import torch

from callbacks.checkpoints import LAST
from deadreckon.errors import DeadreckonError


class NanStop(pl.Callback):
    def on_before_backward(self, trainer: pl.Trainer, method: pl.LightningModule, loss: torch.Tensor) -> None:
        _stop_unless(bool(loss.isfinite().all()), "the loss is", trainer)

    def on_train_epoch_end(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        """An epoch's last step can spoil the weights with a loss that is still finite."""
        _stop_unless(all(weights.isfinite().all() for weights in method.parameters()), "weights are", trainer)


def _stop_unless(is_finite: bool, what: str, trainer: pl.Trainer) -> None:
    if not trainer.strategy.reduce_boolean_decision(is_finite):  # Every process stops, or the rest would wait.
        last = Path(trainer.default_root_dir, LAST)
        kept = f"The last good checkpoint is {last}" if last.is_file() else "No epoch had ended, so none was saved"
        raise DeadreckonError(
            f"{what} NaN or infinite at step {trainer.global_step}, so training has stopped. {kept}. "
            "A lower learning rate may help"
        )
