"""Progress for a log file or a sweep, which a redrawn bar would flood."""

import logging
import time

import pytorch_lightning as pl
from tqdm import tqdm

log = logging.getLogger(__name__)
_QUIET_S = 20


class ProgressLines(pl.Callback):
    """A line for the first and the last epoch, and for those between at most every 20 s."""

    def on_train_start(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        self._started, self._last_line = time.monotonic(), -float("inf")

    def on_train_epoch_end(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        now, epoch = time.monotonic(), trainer.current_epoch + 1
        if trainer.is_global_zero and (now - self._last_line > _QUIET_S or epoch == trainer.max_epochs):
            self._last_line = now
            metrics = ", ".join(f"{name}={float(value):.4g}" for name, value in trainer.callback_metrics.items())
            elapsed = tqdm.format_interval(now - self._started)
            log.info("Epoch %d of %s, after %s: %s", epoch, trainer.max_epochs, elapsed, metrics)
