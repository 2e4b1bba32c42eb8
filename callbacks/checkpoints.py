"""A run's `checkpoints/`: `last.ckpt` to resume from, and `best.ckpt`, from which its `model/` is made."""

import math
import os
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch

from deadreckon.errors import InputError

FORMAT_VERSION = 1
BEST, LAST = Path("checkpoints/best.ckpt"), Path("checkpoints/last.ckpt")


class Checkpoints(pl.callbacks.Checkpoint):
    """Saves at the end of every epoch. With no `monitor`, there is no best.

    Lightning's `ModelCheckpoint` forgets its best score in a new folder, and writes by way of the system's temporary
    folder, which leaves half a file if that is on another disk and the job is killed.
    """

    def __init__(self, monitor: str | None = None, mode: str = "min") -> None:
        if mode not in ("min", "max"):
            raise InputError(f"callbacks.checkpoint.mode is {mode!r}; choose from min, max")
        self._monitor, self._sign = monitor, 1 if mode == "min" else -1
        self._best_score, self._has_validated = math.inf, False
        self.origin: dict[str, Any] = {}
        """Which training this is, in plain values. Every checkpoint carries it."""

    def on_fit_start(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        best = Path(trainer.default_root_dir, BEST)
        if best.is_file():
            self._best_score = read_checkpoint(best)["best_score"]

    def on_validation_end(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        self._has_validated = not trainer.sanity_checking

    def on_train_epoch_end(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        metrics = trainer.callback_metrics
        if self._monitor in metrics:
            score = trainer.strategy.broadcast(self._sign * float(metrics[self._monitor]))
            if score < self._best_score:
                self._best_score = score
                _save(trainer, BEST)
        elif self._monitor and self._has_validated:
            raise InputError(f"callbacks.checkpoint.monitor is {self._monitor!r}; choose from {', '.join(metrics)}")
        _save(trainer, LAST)

    def on_save_checkpoint(self, trainer: pl.Trainer, method: pl.LightningModule, checkpoint: dict[str, Any]) -> None:
        states = {"cpu": torch.get_rng_state()}
        if method.device.type == "cuda":
            states["cuda"] = torch.cuda.get_rng_state(method.device)
        checkpoint.update(
            format_version=FORMAT_VERSION, origin=self.origin, best_score=self._best_score, random_states=states
        )

    def on_load_checkpoint(self, trainer: pl.Trainer, method: pl.LightningModule, checkpoint: dict[str, Any]) -> None:
        states = checkpoint["random_states"]
        torch.set_rng_state(states["cpu"])
        if method.device.type == "cuda" and "cuda" in states:
            torch.cuda.set_rng_state(states["cuda"], method.device)


def _save(trainer: pl.Trainer, name: Path) -> None:
    file = Path(trainer.default_root_dir, name)
    draft = file.with_name(f".{file.name}.draft")
    trainer.save_checkpoint(draft)
    if trainer.is_global_zero:
        with draft.open("rb+") as written:
            os.fsync(written.fileno())  # The machine may fail too, not just the process.
        draft.replace(file)


def read_checkpoint(file: Path) -> dict[str, Any]:
    """Runs no code from the file."""
    if not file.is_file():
        raise InputError(f"{file}: no such checkpoint; a run keeps them as {BEST} and {LAST}")
    try:
        checkpoint = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged file raises nearly anything.
        raise InputError(f"{file}: damaged, or holds more than tensors and plain values") from error
    if (
        not isinstance(checkpoint, dict)
        or checkpoint.get("format_version") != FORMAT_VERSION
        or "origin" not in checkpoint
    ):
        raise InputError(f"{file}: not a deadreckon checkpoint of version {FORMAT_VERSION}")
    return checkpoint
