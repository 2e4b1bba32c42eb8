"""Callbacks that make a training go wrong at a chosen moment. `added` gives the overrides that add one."""

import os
import signal

import pytorch_lightning as pl
import torch


def added(name, /, **settings):
    return [f"+callbacks.mishap.{key}={value}" for key, value in {"_target_": f"mishaps.{name}", **settings}.items()]


class Signal(pl.Callback):
    """Signals its own process, before the second step of an epoch."""

    def __init__(self, epoch, name="SIGKILL"):
        self.moment, self.name = (epoch, 1), name

    def on_train_batch_start(self, trainer, method, batch, number):
        if (trainer.current_epoch, number) == self.moment:
            os.kill(os.getpid(), signal.Signals[self.name])


class TimeOut(Signal):
    """Gives the warning that submitit asks Slurm for, unless this is the second try."""

    def __init__(self, epoch):
        super().__init__(epoch, "SIGUSR2")

    def on_fit_start(self, trainer, method):
        if trainer.ckpt_path:
            self.moment = None


class KillWhileSaving(pl.Callback):
    """Dies with half of a checkpoint on disk."""

    def __init__(self, epoch):
        self.epoch = epoch

    def on_train_epoch_end(self, trainer, method):
        def save_half(checkpoint, path, **_):
            torch.save(checkpoint, path)
            os.truncate(path, 1000)
            os.kill(os.getpid(), signal.SIGKILL)

        if trainer.current_epoch == self.epoch:
            trainer.strategy.checkpoint_io.save_checkpoint = save_half


class SpoilWeights(pl.Callback):
    """After this many steps, on the last process alone."""

    def __init__(self, steps):
        self.steps = steps

    def on_train_batch_end(self, trainer, method, *_):
        if trainer.global_step == self.steps and trainer.global_rank == trainer.world_size - 1:
            next(method.parameters()).data.fill_(torch.nan)
