"""The one entry to every experiment: compose, fit, test, report. Try `python train.py +experiment=kitti_odo`."""

import json
import logging
import re
import time
from pathlib import Path

import hydra
import pytorch_lightning as pl
from hydra.utils import instantiate
from omegaconf import DictConfig

import lightning_modules.resolvers  # noqa: F401
from callbacks.dashboard import dashboard
from deadreckon.atomic import write_text
from deadreckon.cache import Cache
from deadreckon.model_folder import load_model
from deadreckon.report.runs import FORMAT_VERSION, METRICS_FILE
from lightning_modules.fitting import fit_or_reuse
from lightning_modules.jobs import claim_folder, job
from lightning_modules.settings import check_settings, import_extensions
from lightning_modules.trainers import make_trainers

STARTED = time.time()  # Launchers send it along with `main`, so all of a sweep's jobs share it.
DETAIL = re.compile(r"/.*/|_(low|high)$")  # One drive's figure, or an end of an interval.
log = logging.getLogger("train")


def run_experiment(cfg: DictConfig, run: Path) -> None:
    check_settings(cfg)
    import_extensions(cfg)
    pl.seed_everything(cfg.seed, workers=True, verbose=False)
    cache = Cache(cfg.cache_dir, cfg.force, STARTED)
    data = instantiate(cfg.data, _convert_="all", _partial_=True)(cache=cache)
    method = instantiate(cfg.model, _convert_="all")
    claim_folder(cfg, run)

    with dashboard(cfg, run, data.label, method.results) as loggers:
        fitter, tester = make_trainers(cfg, run, loggers)
        fit_or_reuse(cfg, fitter, method, data, cache)
        stored = load_model(run)
        if method.learns:
            method.restore(stored)
        method.results.update(data=data.label, budget=stored.provenance["budget"])
        if stored.provenance.get("data", data.label) != data.label:
            method.results["trained_on"] = stored.provenance["data"]
        pl.seed_everything(cfg.seed, workers=True, verbose=False)  # A reused model tests as a fresh one does.
        tester.test(method, datamodule=data, verbose=False)
        metrics = {"format_version": FORMAT_VERSION, **method.results}
        write_text(run / METRICS_FILE, json.dumps(metrics, indent=2, allow_nan=False) + "\n")

    headline = {key: value for key, value in method.results.items() if value is not None and not DETAIL.search(key)}
    log.info(", ".join(f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in headline.items()))
    log.info("Report: %s", run / "report.html")


@hydra.main(config_path="conf", config_name="config", version_base="1.3")
def main(cfg: DictConfig) -> None:
    with job() as run:
        run_experiment(cfg, run)


if __name__ == "__main__":
    main()
