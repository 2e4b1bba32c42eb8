"""Around one job: its checks, and what it says when it fails."""

import logging
import multiprocessing
import re
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.errors import InstantiationException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pytorch_lightning.utilities.exceptions import MisconfigurationException, SIGTERMException
from torch.multiprocessing import ProcessRaisedException

from callbacks.checkpoints import LAST
from deadreckon.atomic import write_text
from deadreckon.errors import DeadreckonError, InputError
from deadreckon.report.runs import ERROR_FILE, METRICS_FILE
from lightning_modules.trainers import quieten_lightning

log = logging.getLogger(__name__)


@contextmanager
def job() -> Iterator[Path]:
    """Yield the job's folder. A failure is recorded there, and ends the process only if this is no sweep."""
    hydra = HydraConfig.get()
    run = Path(hydra.runtime.output_dir)
    quieten_lightning()
    # Inside joblib's workers the default is "loky", under which torch can start neither loaders nor DDP.
    multiprocessing.set_start_method(None, force=True)
    (run / ERROR_FILE).unlink(missing_ok=True)
    try:
        yield run
    except SIGTERMException:  # Lightning would exit with 0.
        sys.exit(128 + signal.SIGTERM)
    except Exception as error:
        cause = _mendable_cause(error)
        summary = cause or f"{type(error).__name__}: {error}".splitlines()[0]
        in_sweep = hydra.mode == RunMode.MULTIRUN
        if in_sweep or not (run / METRICS_FILE).exists():  # A refused command leaves a finished run as it was.
            write_text(run / ERROR_FILE, f"{summary}\n\n{traceback.format_exc()}")
        if in_sweep:
            log.error("error: %s", summary)
        elif cause:
            sys.exit(f"error: {cause}")
        else:
            raise


def _mendable_cause(error: BaseException) -> str | None:
    """One line, if the fault lies in the user's settings or files."""
    if isinstance(error, ProcessRaisedException):  # Only its text comes back from a DDP process.
        found = re.search(r"^deadreckon\.errors\.\w+: (.*)", str(error), re.MULTILINE)
        return found and found[1]
    if isinstance(error, InstantiationException) and error.__cause__:
        cause = error.__cause__
        place = re.search(r"full_key: (.*)", str(error))
        return _mendable_cause(cause) or f"the settings{f' of {place[1]}' if place else ''} do not work: {cause}"
    if isinstance(error, OmegaConfBaseException):
        return f"{error.full_key}: {str(error).splitlines()[0]}"
    if isinstance(error, DeadreckonError | OSError | MisconfigurationException):
        return " ".join(str(error).splitlines())
    return None


def claim_folder(cfg: DictConfig, run: Path) -> None:
    """Write the resolved config, unless that would mix this run with another's results."""
    file = run / "config.yaml"
    config = OmegaConf.to_yaml(cfg, resolve=True)
    if file.is_file() and ((run / METRICS_FILE).exists() or (run / LAST).exists()):
        theirs, ours = OmegaConf.load(file), OmegaConf.create(config)
        if any(theirs.get(key) != ours.get(key) for key in {*theirs, *ours} - {"resume", "force"}):  # type: ignore
            raise InputError(f"{run}: holds a run with other settings; choose another hydra.run.dir")
    write_text(file, config)
