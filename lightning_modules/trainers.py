"""The two trainers of a run: one that fits, on any number of a machine's devices, and one that tests."""

import logging
import os
import socket
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import pytorch_lightning as pl
import torch
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from hydra.utils import instantiate
from omegaconf import DictConfig
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy

from callbacks.history import History
from callbacks.nan_stop import NanStop
from callbacks.progress_lines import ProgressLines
from deadreckon.errors import InputError


def make_trainers(cfg: DictConfig, run: Path, loggers: Sequence[Logger]) -> tuple[pl.Trainer, pl.Trainer]:
    """The test runs as users run a model, in one process and in float32, however it was trained."""
    if "strategy" in cfg.trainer or cfg.trainer.get("num_nodes", 1) != 1:
        raise InputError("a job trains on one machine, under DDP if trainer.devices is over 1; it takes no strategy")
    if cfg.trainer.accelerator in ("cuda", "gpu") and not torch.cuda.is_available():
        raise InputError(f"this trainer needs a CUDA GPU, and torch {torch.__version__} finds none; try trainer=cpu")
    callbacks = [instantiate(callback, _convert_="all") for callback in cfg.callbacks.values() if callback]
    has_bar = cfg.trainer.enable_progress_bar and sys.stdout.isatty() and HydraConfig.get().mode == RunMode.RUN
    callbacks += [NanStop(), pl.callbacks.TQDMProgressBar(refresh_rate=5) if has_bar else ProgressLines()]
    partial_trainer = instantiate(cfg.trainer, _partial_=True, _convert_="all")

    def make(**settings: object) -> pl.Trainer:
        return partial_trainer(
            default_root_dir=run,
            callbacks=list(callbacks),
            logger=[History(run), *loggers],
            enable_progress_bar=has_bar,
            enable_checkpointing=bool(cfg.callbacks.get("checkpoint")),
            plugins=[_OneMachine()],
            **settings,
        )

    try:
        fitter = make(strategy="auto")
    except (ValueError, TypeError) as error:
        raise InputError(f"the settings of trainer do not work: {error}") from error
    if fitter.num_devices > 1:
        fitter = make(strategy=_LocalDDP())
    first_device = fitter.device_ids[:1] if fitter.strategy.root_device.type == "cuda" else 1
    return fitter, make(devices=first_device, precision="32-true")


def quieten_lightning() -> None:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*does not have many workers|.*LeafSpec|.*smaller than the logging interval")
    warnings.filterwarnings("ignore", "The `srun` command is available")  # submitit is what starts Slurm jobs.


class _OneMachine(LightningEnvironment):
    """Keeps Lightning from taking charge inside a Slurm job, which submitit requeues, and from probing for a port."""

    @property
    def main_port(self) -> int:
        return 0


class _LocalDDP(DDPStrategy):
    """Spawned processes, so that the cache's lock and the outputs stay with one. They meet in a file and talk on
    loopback, where torch's own rendezvous would listen on every interface."""

    def __init__(self) -> None:
        super().__init__(start_method="spawn")
        self._meeting_file = Path(tempfile.gettempdir(), f"deadreckon-ddp-{os.urandom(12).hex()}")

    def setup_distributed(self) -> None:
        logging.basicConfig(level=logging.INFO, format="%(message)s", stream=sys.stdout)
        quieten_lightning()
        for variable in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ[variable] = socket.if_indextoname(1)
        self.set_world_ranks()
        torch.distributed.init_process_group(
            self._get_process_group_backend(),
            self._meeting_file.as_uri(),
            rank=self.global_rank,
            world_size=self.world_size,
        )
        super().setup_distributed()

    def configure_ddp(self) -> None:
        assert self.lightning_module is not None
        # With several optimisers, each backward pass reaches only some of the weights.
        self._ddp_kwargs["find_unused_parameters"] = not self.lightning_module.automatic_optimization
        super().configure_ddp()
