"""One W&B run for each job, offline unless the config asks otherwise."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from hydra.utils import instantiate
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from omegaconf import DictConfig, OmegaConf
from pytorch_lightning import Trainer
from pytorch_lightning.loggers import Logger, WandbLogger


@contextmanager
def dashboard(cfg: DictConfig, run: Path, results: Mapping[str, Any]) -> Iterator[list[Logger]]:
    """Yield the configured loggers. On leaving, record `results` as the summary and close the W&B run."""
    if not cfg.logger:
        yield []
        return
    # W&B reads these when it is imported, and would otherwise report its own errors over the network.
    os.environ["WANDB_MODE"] = "offline" if cfg.logger.offline else "online"
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    if cfg.logger.offline:
        os.environ["WANDB_SILENT"] = "true"
    logger = instantiate(cfg.logger, save_dir=str(run))
    logger.log_hyperparams(OmegaConf.to_container(cfg, resolve=True))
    exit_code = 1
    try:
        yield [logger]
        exit_code = 0
    finally:
        logger.experiment.summary.update(dict(results))
        logger.experiment.finish(exit_code=exit_code)


def log_figures(trainer: Trainer, figures: Mapping[str, Figure]) -> None:
    for logger in trainer.loggers:
        if isinstance(logger, WandbLogger):
            for name, figure in figures.items():
                canvas = FigureCanvasAgg(figure)
                canvas.draw()
                logger.log_image(name, [np.asarray(canvas.buffer_rgba())])
