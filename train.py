"""The one entry to every experiment: compose, fit, test, report. Try `python train.py +experiment=kitti_odo`."""

import json
import logging
import sys
import warnings
from pathlib import Path

import hydra
import pytorch_lightning as pl
import torch
from hydra.core.hydra_config import HydraConfig
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from callbacks.dashboard import dashboard
from callbacks.history import History
from deadreckon.atomic import write_text
from deadreckon.cache import Cache
from deadreckon.errors import DeadreckonError, InputError
from deadreckon.model_folder import load_model
from lightning_modules.fitting import fit_or_reuse

RUN_FORMAT_VERSION = 1
log = logging.getLogger("train")

OmegaConf.register_new_resolver("if", lambda condition, then, otherwise: then if condition else otherwise)
# Lightning's own "auto" would also take Apple's GPU, which has no float64.
OmegaConf.register_new_resolver("cuda_or_cpu", lambda: "cuda" if torch.cuda.is_available() else "cpu")


def run_experiment(cfg: DictConfig, run: Path) -> None:
    if "data" not in cfg or "model" not in cfg:
        names = sorted(file.stem for file in (Path(__file__).parent / "conf" / "experiment").glob("*.yaml"))
        raise InputError(f"choose an experiment with +experiment=NAME, from: {', '.join(names)}")
    if cfg.resume and not Path(cfg.resume).is_file():
        raise InputError(f"{cfg.resume}: no such checkpoint to resume from")
    config = OmegaConf.to_yaml(cfg, resolve=True)
    if (run / "metrics.json").exists() and (run / "config.yaml").read_text(encoding="utf-8") != config:
        raise InputError(f"{run}: holds a finished run with other settings; choose another hydra.run.dir")

    pl.seed_everything(cfg.seed, workers=True, verbose=False)
    cache = Cache(cfg.cache_dir, force=cfg.force)
    data = instantiate(cfg.data, _convert_="all", _partial_=True)(cache=cache)
    method = instantiate(cfg.model, _convert_="all")
    callbacks = [instantiate(callback, _convert_="all") for callback in cfg.callbacks.values() if callback]
    if not cfg.trainer.enable_progress_bar:
        callbacks = [callback for callback in callbacks if not isinstance(callback, pl.callbacks.ProgressBar)]
    write_text(run / "config.yaml", config)

    with dashboard(cfg, run, method.results) as loggers:
        for callback in callbacks:
            if isinstance(callback, pl.callbacks.ModelCheckpoint):
                callback.dirpath = str(run / "checkpoints")
        make_trainer = instantiate(cfg.trainer, _partial_=True)
        trainer = make_trainer(default_root_dir=run, callbacks=callbacks, logger=[History(run), *loggers])
        fit_or_reuse(cfg, trainer, method, data, cache)
        stored = load_model(run)
        if method.learns:
            method.restore(stored)
        method.results.update(data=data.label, budget=stored.provenance["budget"])
        pl.seed_everything(cfg.seed, workers=True, verbose=False)  # A reused model tests as a fresh one does.
        trainer.test(method, datamodule=data, verbose=False)

    metrics = {"format_version": RUN_FORMAT_VERSION, **method.results}
    write_text(run / "metrics.json", json.dumps(metrics, indent=2, allow_nan=False) + "\n")
    headline = {key: value for key, value in method.results.items() if key.count("/") < 2}
    log.info(", ".join(f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in headline.items()))
    log.info("Report: %s", run / "report.html")


@hydra.main(config_path="conf", config_name="config", version_base="1.3")
def main(cfg: DictConfig) -> None:
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*does not have many workers|.*LeafSpec|.*smaller than the logging interval")
    try:
        run_experiment(cfg, Path(HydraConfig.get().runtime.output_dir))
    except (DeadreckonError, InstantiationException) as error:
        cause: BaseException | None = error
        while isinstance(cause, InstantiationException):
            cause = cause.__cause__
        if not isinstance(cause, DeadreckonError):
            raise
        sys.exit(f"error: {cause}")


if __name__ == "__main__":
    main()
