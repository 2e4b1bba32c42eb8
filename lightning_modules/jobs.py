"""Around one job: its checks, and what it says when it fails."""

import logging
import multiprocessing
import re
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from hydra.core.hydra_config import HydraConfig
from hydra.errors import InstantiationException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from torch.multiprocessing import ProcessRaisedException

from callbacks.checkpoints import LAST
from deadreckon.atomic import write_text
from deadreckon.errors import DeadreckonError, InputError
from deadreckon.report.runs import ERROR_FILE, METRICS_FILE
from lightning_modules.trainers import quieten_lightning

_SIGNAL_SPREAD_S = 0.2
"""How much later than its children a process may be signalled."""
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
        with _ending_on_sigterm():
            yield run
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


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """A job that is told to end exits, and records no failure: Slurm may be about to start it again.

    Slurm also signals W&B's service, the loaders and the engine, so the job may first meet an error from any of them.
    """
    earlier_handler, was_told = signal.getsignal(signal.SIGTERM), False

    def on_sigterm(number: int, frame: FrameType | None) -> None:
        nonlocal was_told
        was_told = True
        if not callable(earlier_handler):
            sys.exit()
        earlier_handler(number, frame)  # submitit's, which lets it finish queueing the job again.

    signal.signal(signal.SIGTERM, on_sigterm)
    try:
        yield
    except Exception:
        time.sleep(_SIGNAL_SPREAD_S)
        raise
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
        if was_told:
            for child in multiprocessing.active_children():  # Python would wait for DDP's to finish training.
                child.terminate()
            sys.exit(128 + signal.SIGTERM)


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
        if any(theirs.get(key) != ours.get(key) for key in {*theirs, *ours} - {"resume", "force"}):
            raise InputError(f"{run}: holds a run with other settings; choose another hydra.run.dir")
    write_text(file, config)
