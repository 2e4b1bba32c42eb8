"""Odometry on a CUDA GPU: the time of a scan, and the KITTI recipe's, projected from its measured steps."""

import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from omegaconf import DictConfig

import lightning_modules.resolvers  # noqa: F401
from benchmarks.table import Row
from callbacks.nan_stop import NanStop
from deadreckon import Odometry
from deadreckon.cache import Cache
from deadreckon.errors import DeadreckonError
from lightning_modules.trainers import quieten_lightning

_SIZES = (
    "data.simulated.drives={train:4,val:1,test:1}",
    "data.simulated.scans={train:30,val:161,test:60}",
    "data.pairs_per_epoch=1600",
)
_KITTI_PAIRS = {"train": 19_300, "val": 1_100}
_KITTI_EPOCHS = 60


class _Clock(pl.Callback):
    """When each epoch's phases begin and end. Whole phases are timed, so loading counts."""

    def __init__(self) -> None:
        self.marks: dict[str, float] = {}

    def on_train_epoch_start(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        self._mark("train", method)

    def on_validation_start(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        self._mark("val", method)

    def on_validation_end(self, trainer: pl.Trainer, method: pl.LightningModule) -> None:
        self._mark("end", method)

    def _mark(self, name: str, method: pl.LightningModule) -> None:
        next(method.parameters()).cpu()  # Waits for the device.
        self.marks[name] = time.perf_counter()


def measure() -> list[Row]:
    if not torch.cuda.is_available():
        raise DeadreckonError(f"it needs a CUDA GPU, and torch {torch.__version__} finds none")
    return measure_on(torch.cuda.get_device_name(), ["trainer=gpu", *_SIZES])


def measure_on(device_name: str, overrides: Sequence[str]) -> list[Row]:
    quieten_lightning()
    rows = []
    for model in ("patent", "solving"):
        with initialize_config_dir(str(Path(__file__).parents[1] / "conf"), version_base="1.3"):
            cfg = compose("config", ["+experiment=kitti_odo", "data.root=null", f"model={model}", *overrides])
        data = instantiate(cfg.data, _convert_="all", _partial_=True)(cache=Cache())
        method = instantiate(cfg.model, _convert_="all")
        if model == "patent":
            pair_s = _seconds_a_pair(cfg, method, data)
            hours = _KITTI_EPOCHS * sum(pair_s[split] * pairs for split, pairs in _KITTI_PAIRS.items()) / 3600
            what = f"the {_KITTI_EPOCHS} epochs on KITTI, hours, projected from simulated scans"
            rows += [
                Row(f"patent on {device_name}: training, pairs/s", 1 / pair_s["train"]),
                Row(f"patent on {device_name}: {what}", hours, target="2 on an H100", met=hours <= 2),
            ]
        scan_ms = _milliseconds_a_scan(method.to(cfg.trainer.accelerator), data)
        what = f"{model} on {device_name}: `Odometry.step` on a simulated scan, with its sampling on the CPU, ms"
        rows.append(Row(what, scan_ms, 45, "EfficientLO-Net, as published", "10 on an H100", scan_ms <= 10))
    return rows


def _seconds_a_pair(cfg: DictConfig, method: pl.LightningModule, data: Any) -> dict[str, float]:
    """In the second epoch, with the trainer's own precision and determinism."""
    clock = _Clock()
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    instantiate(cfg.trainer, _partial_=True)(max_epochs=2, callbacks=[NanStop(), clock], **quiet).fit(method, data)
    torch.use_deterministic_algorithms(False)  # The trainer leaves it on, and the library runs without.
    marks, val_pairs = clock.marks, sum(drive.length - 1 for drive in data.drives["val"])
    return {
        "train": (marks["val"] - marks["train"]) / data.pairs_per_epoch(),
        "val": (marks["end"] - marks["val"]) / val_pairs,
    }


def _milliseconds_a_scan(method: Any, data: Any) -> float:
    odometry, times_s = Odometry(method.matcher()), []
    for scan in list(data.drives["test"][0].scans()):
        started = time.perf_counter()
        odometry.step(scan.points, scan.time)
        times_s.append(time.perf_counter() - started)
    return 1000 * statistics.median(times_s)
