"""Filling a run's `model/`: by training, or from the cache if that training has been done."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from omegaconf import DictConfig, OmegaConf

from datamodules.source import DataSource
from deadreckon.cache import Cache, fingerprint_files
from deadreckon.model_folder import save_model
from deadreckon.report.curves import HISTORY_FILE
from lightning_modules.method import Method

log = logging.getLogger(__name__)


def fit_or_reuse(cfg: DictConfig, trainer: pl.Trainer, method: Method, data: DataSource, cache: Cache) -> None:
    """Leave `model/` in the run's folder, with the checkpoints and curves of its training if the method learns."""
    run = Path(trainer.default_root_dir)
    if not method.learns:
        method.tune(data)
        save_model(run / "model", replace(method.export(), provenance={"budget": "not trained"}))
        return

    def fit(entry: Path) -> None:
        trainer.fit(method, datamodule=data, ckpt_path=cfg.resume, weights_only=True)
        if best := getattr(trainer.checkpoint_callback, "best_model_path", ""):
            method.load_state_dict(torch.load(best, map_location="cpu", weights_only=True)["state_dict"])
            shutil.copytree(run / "checkpoints", entry / "checkpoints")
        budget = f"{cfg.budget.name} ({trainer.global_step} steps)"
        save_model(entry / "model", replace(method.export(), provenance={"data": data.label, "budget": budget}))
        shutil.copy(run / HISTORY_FILE, entry)

    settings = _training_settings(cfg) | {"fingerprint": data.fingerprint()}
    entry = cache.entry("models", settings, [__name__, *sorted(set(_target_modules(settings)))], fit)
    if trainer.global_step == 0:
        log.info("This training has been done, so its model is reused. force=true trains it again.")
    shutil.copytree(entry, run, dirs_exist_ok=True)


def _training_settings(cfg: DictConfig) -> dict[str, Any]:
    """The settings that shape a trained model: those that only the test uses are left out."""
    settings: Any = OmegaConf.to_container(cfg, resolve=True)
    for path in cfg.test_only:
        *parents, leaf = path.split(".")
        node = settings
        for parent in parents:
            node = node.get(parent, {})
        node.pop(leaf, None)
    return {key: settings[key] for key in ("seed", "budget", "data", "model", "trainer")} | {
        "checkpoint": settings["callbacks"].get("checkpoint"),
        "resume": cfg.resume and fingerprint_files([Path(cfg.resume)]),
    }


def _target_modules(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict):
        if "_target_" in settings:
            yield settings["_target_"].rpartition(".")[0]
        for value in settings.values():
            yield from _target_modules(value)
