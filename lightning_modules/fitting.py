"""Filling a run's `model/`: by training, by finishing a training that was killed, or from the cache."""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from omegaconf import DictConfig, OmegaConf

from callbacks.checkpoints import BEST, LAST, Checkpoints, read_checkpoint
from callbacks.history import take_over_history
from datamodules.source import DataSource
from deadreckon.atomic import staged, write_text
from deadreckon.cache import Cache, fingerprint_files
from deadreckon.errors import InputError
from deadreckon.model_folder import save_model
from deadreckon.report.curves import HISTORY_FILE
from lightning_modules.method import Method

log = logging.getLogger(__name__)


def fit_or_reuse(cfg: DictConfig, trainer: pl.Trainer, method: Method, data: DataSource, cache: Cache) -> None:
    """Leave `model/` in the run's folder, with the checkpoints and curves of its training if the method learns."""
    run = Path(trainer.default_root_dir)
    if cfg.resume and cfg.checkpoint:
        raise InputError("give resume, to train on, or checkpoint, to test with no training; not both")
    given = Path(str(name)).expanduser() if (name := cfg.resume or cfg.checkpoint) else None
    if not method.learns:
        if given:
            raise InputError(f"{given}: this model does not learn, so it takes no checkpoint")
        method.tune(data)
        save_model(run / "model", replace(method.export(), provenance={"budget": "not trained"}))
        return

    settings = _training_settings(cfg)
    design = dict(_leaves(settings["model"], "model"))
    fingerprint = data.fingerprint()
    if given:
        checkpoint = read_checkpoint(given)
        _check_design(given, checkpoint["origin"]["design"], design)
        if checkpoint["origin"]["scored_by"][0] != fingerprint:
            method.results["overlap"] = "unchecked, as the checkpoint was trained on other data or splits"
        if cfg.checkpoint:
            _store(run, method, checkpoint, checkpoint["global_step"])
            take_over_history(trainer, given.parent.parent, checkpoint["epoch"])
            return
    settings |= {"fingerprint": fingerprint, "resume": given and fingerprint_files([given])}
    if settings["model"].get("start_from"):  # The same name can come to hold other weights.
        settings["first_weights"] = _hash_weights(method)
        method.results["overlap"] = "unchecked, as the training started from earlier weights"
    origin = {"design": design, "data": data.label, "budget": cfg.budget.name}
    origin["scored_by"] = [fingerprint, settings["checkpoint"]]
    built = []

    def build(entry: Path) -> None:
        _fit(trainer, method, data, cache, origin | {"key": entry.name}, given)
        last = read_checkpoint(run / LAST)
        _store(entry, method, read_checkpoint(run / BEST) if (run / BEST).is_file() else last, last["global_step"])
        shutil.copytree(run / LAST.parent, entry / LAST.parent)
        shutil.copy(run / HISTORY_FILE, entry)
        built.append(entry)

    entry = cache.entry("models", settings, [__name__, *cfg.imports, *sorted(set(_target_modules(settings)))], build)
    if not built:
        log.info("This training has been done, so its model is reused. force=true trains it again.")
        _replace(run / LAST.parent, entry / LAST.parent)
        take_over_history(trainer, entry)
    _replace(run / "model", entry / "model")


def _fit(
    trainer: pl.Trainer, method: Method, data: DataSource, cache: Cache, origin: dict[str, Any], resume: Path | None
) -> None:
    """Train, from wherever this very training last got to. The caller holds its lock."""
    if not isinstance(trainer.checkpoint_callback, Checkpoints):
        raise InputError("a model that learns needs callbacks.checkpoint, from conf/callbacks/checkpoint.yaml")
    trainer.checkpoint_callback.origin = origin
    run = Path(trainer.default_root_dir)
    pointer = cache.root / "unfinished" / origin["key"]
    earlier_runs = [Path(pointer.read_text(encoding="utf-8")), run] if pointer.is_file() else [run]
    files = (earlier / LAST for earlier in earlier_runs if cache.is_current(earlier / LAST))
    start = next((file for file in files if read_checkpoint(file)["origin"]["key"] == origin["key"]), resume)
    if start:
        epoch = read_checkpoint(start)["epoch"]
        log.info("Resuming after epoch %d, from %s.", epoch + 1, start)
        take_over_history(trainer, start.parent.parent, epoch)
    else:
        write_text(run / HISTORY_FILE, "")
    best = start and start.with_name(BEST.name)
    is_comparable = best and best.is_file() and read_checkpoint(best)["origin"]["scored_by"] == origin["scored_by"]
    _replace(run / LAST, start)
    _replace(run / BEST, best if is_comparable else None)
    write_text(pointer, str(run))
    trainer.fit(method, datamodule=data, ckpt_path=start and run / LAST, weights_only=True)
    if not (run / LAST).is_file():
        raise InputError("the trainer's settings left no epoch to train")


def _store(folder: Path, method: Method, checkpoint: dict[str, Any], steps: int) -> None:
    method.load_state_dict(checkpoint["state_dict"])
    origin = checkpoint["origin"]
    provenance = {"data": origin["data"], "budget": f"{origin['budget']} ({steps} steps)"}
    save_model(folder / "model", replace(method.export(), provenance=provenance))


def _hash_weights(method: Method) -> str:
    return hashlib.sha256(b"".join(values.numpy().tobytes() for values in method.state_dict().values())).hexdigest()


def _replace(target: Path, source: Path | None) -> None:
    """With a copy of a file or folder, or with nothing."""
    if source is None:
        target.unlink(missing_ok=True)
    else:
        with staged(target) as draft:
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, draft)


def _check_design(file: Path, theirs: dict[str, Any], ours: dict[str, Any]) -> None:
    """Weights can fit a model that they were not trained for, as when only its input differs."""
    if theirs["model._target_"] != ours["model._target_"]:
        raise InputError(f"{file}: holds a {theirs['model._target_']}, and this model is a {ours['model._target_']}")
    differing = [f"{key}={theirs.get(key)}" for key in theirs | ours if theirs.get(key) != ours.get(key)]
    if differing:
        raise InputError(f"{file}: was trained with {', '.join(differing):.300}; give the same settings")


def _training_settings(cfg: DictConfig) -> dict[str, Any]:
    """The settings that shape a trained model: those that only the test uses are left out."""
    settings: Any = OmegaConf.to_container(cfg, resolve=True)
    for path in [*cfg.test_only, "trainer.enable_progress_bar"]:
        *parents, leaf = path.split(".")
        node = settings
        for parent in parents:
            node = node.get(parent) or {}
        node.pop(leaf, None)
    return {key: settings[key] for key in ("seed", "budget", "data", "model", "trainer")} | {
        "checkpoint": settings["callbacks"].get("checkpoint")
    }


def _leaves(settings: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Dotted settings, less the optimisers, schedules and first weights, all of which a checkpoint replaces."""
    if not isinstance(settings, dict):
        yield path, settings
    elif not settings.get("_partial_"):
        for key, value in settings.items():
            if key not in ("seed", "start_from"):
                yield from _leaves(value, f"{path}.{key}")


def _target_modules(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict):
        if "_target_" in settings:
            yield settings["_target_"].rpartition(".")[0]
        for value in settings.values():
            yield from _target_modules(value)
