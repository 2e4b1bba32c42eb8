"""Around a whole sweep: what differs between its jobs, its report and its exit status."""

import atexit
import os
import sys
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from deadreckon.errors import InputError


def varied_overrides(job: Path) -> list[str]:
    """Those of a job's overrides that its sweep varies. Outside a sweep, all that choose an option."""
    parse = OverridesParser.create().parse_overrides
    hydra = OmegaConf.load(job / ".hydra" / "hydra.yaml").hydra
    if sweep := sweep_of(job):
        asked = OmegaConf.load(sweep / "multirun.yaml").hydra
        lines = [*asked.overrides.task, *(f"{key}={value}" for key, value in (asked.sweeper.params or {}).items())]
        keys = {override.key_or_group for override in parse(lines) if override.is_sweep_override()}
    else:
        keys = set(hydra.runtime.choices) - {"experiment", "logger"}
    return [str(each.input_line).lstrip("+") for each in parse(list(hydra.overrides.task)) if each.key_or_group in keys]


def sweep_of(job: Path) -> Path | None:
    return next((folder for folder in job.parents if (folder / "multirun.yaml").is_file()), None)


class Sweep(Callback):
    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        # submitit starts each job as a module of its own, which would not find the framework's folders.
        paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        from deadreckon.report.sweep import write_sweep_report  # A single run need not wait for this import.

        self._write_report = write_sweep_report
        self._folder = Path(config.hydra.sweep.dir)
        atexit.register(self._report)  # A job that is killed outright takes the launcher down with it.

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        atexit.unregister(self._report)
        if not self._report():
            sys.exit(1)

    def _report(self) -> bool:
        """Whether every job finished."""
        page = self._folder / "report.html"
        try:
            jobs = self._write_report([self._folder], page)
        except InputError as error:
            print(f"The sweep has no report: {error}", file=sys.stderr)
            return False
        failed = [job for job in jobs if job.failure]
        for job in failed:
            print(f"Failed: {job.folder} ({' '.join(varied_overrides(job.folder))}): {job.failure}", file=sys.stderr)
        if failed:
            print(f"{len(failed)} of {len(jobs)} jobs failed. Running it again repeats no training.", file=sys.stderr)
        print(f"The sweep's report: {page}")
        return not failed
