"""One W&B run for each job, offline unless the config asks otherwise."""

import io
import os
import re
import urllib.error
import urllib.request
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import matplotlib
import numpy as np
from hydra.core.hydra_config import HydraConfig
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from omegaconf import DictConfig, OmegaConf
from pytorch_lightning import Trainer
from pytorch_lightning.loggers import Logger, WandbLogger

from callbacks.sweep import sweep_of, varied_overrides
from deadreckon.errors import DeadreckonError

_SERVER_TIMEOUT_S = 5
_SAME_SERIES = re.compile(r"(experiment|model|budget|debug|seed|latency_ms|force|cache_dir|data\.root|logger[.\w]*)=")


def import_wandb(online: bool) -> ModuleType:
    """Online, fail at once without a key or a server, where W&B would prompt for one and retry the other."""
    # W&B reads these when it is imported, and would otherwise report its own errors over the network.
    os.environ.update(WANDB_MODE="online" if online else "offline", WANDB_ERROR_REPORTING="false")
    if not online:
        os.environ["WANDB_SILENT"] = "true"
    import wandb

    if online:
        server = wandb.setup().settings.base_url
        try:
            if not wandb.login(prompt=False, verify=False):
                raise DeadreckonError(f"W&B has no key for {server}: run `wandb login`, or set WANDB_API_KEY")
            with suppress(urllib.error.HTTPError):  # Any answer shows that it is there.
                urllib.request.urlopen(server, timeout=_SERVER_TIMEOUT_S).close()
            wandb.login(prompt=False, verify=True)
        except OSError as error:
            cause = getattr(error, "reason", error)
            raise DeadreckonError(f"W&B does not answer at {server} ({cause}); log offline and sync later") from error
        except wandb.Error as error:
            raise DeadreckonError(f"W&B at {server} refuses the key: {error}") from error
    return wandb


@contextmanager
def dashboard(cfg: DictConfig, run: Path, data_label: str, results: Mapping[str, Any]) -> Iterator[list[Logger]]:
    """Yield the configured loggers. On leaving, record `results` and close the W&B run."""
    if not cfg.get("logger"):
        yield []
        return
    wandb = import_wandb(online=not cfg.logger.offline)
    os.environ["WANDB_DATA_DIR"] = str(run)  # Tables wait here to be synced, and not in the home folder.
    config: Any = OmegaConf.to_container(cfg, resolve=True)
    experiment = wandb.init(
        entity=cfg.logger.entity,
        project=cfg.logger.project,
        group=cfg.logger.group or (f"{cfg.name} {sweep.name}" if (sweep := sweep_of(run)) else cfg.name),
        name=cfg.logger.name or " ".join(varied_overrides(run)) or cfg.name,
        job_type=cfg.name,
        config=config | _labels(cfg, data_label),
        dir=run,
        mode="offline" if cfg.logger.offline else "online",
    )
    experiment.define_metric("*", step_metric="trainer/global_step")
    logger = WandbLogger(experiment=experiment)
    exit_code = 1
    try:
        yield [logger]
        table = wandb.Table(columns=list(results), data=[list(results.values())])
        # W&B draws a line across runs only through values that were logged together.
        axes = {"latency_ms": cfg.latency_ms} if "latency_ms" in cfg else {}
        logger.log_metrics({**results, **axes, "results": table})
        exit_code = 0
    finally:
        experiment.finish(exit_code=exit_code)


def _labels(cfg: DictConfig, data_label: str) -> dict[str, str]:
    """What dashboards group by. The runs of one series may be averaged, or joined up along the latency."""
    hydra = HydraConfig.get()
    method, ablation = hydra.runtime.choices["model"], hydra.runtime.choices["ablation"] or "none"
    overrides = (line.lstrip("+") for line in hydra.overrides.task)
    settings = sorted(line for line in overrides if not _SAME_SERIES.match(line) and line != "ablation=none")
    series = " ".join([method, *settings, f"({data_label}, {cfg.budget.name})"])
    return {"method": method, "ablation": ablation, "series": series}


def log_figures(trainer: Trainer, figures: Mapping[str, Figure]) -> None:
    for logger in _wandb_loggers(trainer):
        for name, figure in figures.items():
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
            logger.log_image(name, [np.asarray(canvas.buffer_rgba())])


def log_table(trainer: Trainer, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for logger in _wandb_loggers(trainer):
        logger.log_table(name, list(header), [list(row) for row in rows])


def log_clip(trainer: Trainer, name: str, gif: bytes) -> None:
    for logger in _wandb_loggers(trainer):
        logger.log_video(name, [io.BytesIO(gif)], format=["gif"])


def log_points(trainer: Trainer, name: str, xyz: np.ndarray, values: np.ndarray) -> None:
    """(N, 3) points, from purple at the least of the (N,) values to yellow at the greatest."""
    for logger in _wandb_loggers(trainer):
        import wandb

        colours = matplotlib.colormaps["viridis"](matplotlib.colors.Normalize()(values.astype(float)), bytes=True)
        logger.experiment.log({name: wandb.Object3D(np.hstack([xyz.astype(float).round(3), colours[:, :3]]))})


def _wandb_loggers(trainer: Trainer) -> list[WandbLogger]:
    return [logger for logger in trainer.loggers if isinstance(logger, WandbLogger)]
