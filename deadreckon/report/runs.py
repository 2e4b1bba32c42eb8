"""Finding the runs that `train.py` left in some folders, and pooling those that differ only in their seed."""

import json
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from natsort import natsorted

from deadreckon.errors import InputError
from deadreckon.report.page import cell

FORMAT_VERSION = 1
METRICS_FILE, ERROR_FILE = "metrics.json", "error.txt"
_OVERRIDES = Path(".hydra", "overrides.yaml")
_NO_EFFECT = re.compile(r"(experiment|name|seed|force|cache_dir|resume|logger|hydra)\b")


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    overrides: Mapping[str, str] = field(default_factory=dict)
    """What was typed on the command line."""
    failure: str | None = None
    """Why it has no results. The rest is then empty."""
    choices: Mapping[str, str | None] = field(default_factory=dict)
    """The option taken from each config group."""
    config: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, Any] = field(default_factory=dict)

    @property
    def experiment(self) -> str:
        return str(self.config.get("name"))

    def setting(self, key: str) -> str:
        """A config group's option or a dotted setting's value, whether typed or the default."""
        value: Any = self.config
        for part in key.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        value = self.choices.get(key, value)
        return "none" if value is None else str(value)


@dataclass(frozen=True, eq=False)
class Pool:
    """Runs that differ only in their seed."""

    settings: Mapping[str, str]
    """Those that tell it from the other pools."""
    runs: Sequence[Run]

    def values(self, key: str) -> list[Any]:
        return [run.metrics[key] for run in self.runs if run.metrics.get(key) is not None]


def find_runs(paths: Iterable[Path]) -> list[Run]:
    """Every run in or below these folders, finished or not."""
    folders: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path}: no such folder; give the folder of a run, of a sweep, or one that holds them")
        found = [file.parents[1] for file in path.glob(f"**/{_OVERRIDES}")]
        if not found:
            raise InputError(f"{path}: it holds no run of train.py, each of which has a {_OVERRIDES}")
        folders |= {folder.resolve(): folder for folder in found}
    return [_read_run(folder) for folder in natsorted(folders.values(), key=str)]


def pool_seeds(runs: Sequence[Run]) -> list[Pool]:
    """Of finished runs. One that was repeated with the same seed counts once, as its newest result."""
    keys = [key for key in dict.fromkeys(key for run in runs for key in run.overrides) if not _NO_EFFECT.match(key)]
    varied = [key for key in keys if len({run.setting(key) for run in runs}) > 1]
    pools: dict[tuple[str, ...], dict[str, Run]] = defaultdict(dict)
    for run in runs:
        seeds = pools[(run.experiment, str(run.metrics.get("data")), *map(run.setting, varied))]
        seeds[run.setting("seed")] = max(run, seeds.get(run.setting("seed"), run), key=_finished_at)
    return [Pool(dict(zip(varied, values[2:], strict=True)), list(seeds.values())) for values, seeds in pools.items()]


def mean_and_spread(values: Sequence[Any]) -> str:
    """Numbers as their mean ± standard deviation, and anything else as a list."""
    distinct = list(dict.fromkeys(map(cell, values)))
    if len(values) > 1 and all(isinstance(value, int | float) for value in values) and len(set(values)) > 1:
        return f"{cell(statistics.fmean(values))} ± {cell(float(f'{statistics.stdev(values):.2g}'))}"
    return ", ".join(distinct) or cell(None)


def _finished_at(run: Run) -> float:
    return (run.folder / METRICS_FILE).stat().st_mtime


def _read_run(folder: Path) -> Run:
    overrides: dict[str, str] = {}
    file = folder / _OVERRIDES
    try:
        typed = (line.lstrip("+~").partition("=") for line in _read_yaml(file))
        overrides = {key: value for key, _, value in typed}
        if (file := folder / ERROR_FILE).is_file():
            return Run(folder, overrides, file.read_text(encoding="utf-8").partition("\n")[0] or "it failed")
        if not (file := folder / METRICS_FILE).is_file():
            return Run(folder, overrides, "it did not finish")
        metrics = dict(json.loads(file.read_bytes()))
        if (version := metrics.pop("format_version")) != FORMAT_VERSION:
            return Run(folder, overrides, f"{file.name} has format version {version}, not {FORMAT_VERSION}")
        choices = dict(_read_yaml(file := folder / ".hydra" / "hydra.yaml")["hydra"]["runtime"]["choices"])
        return Run(folder, overrides, None, choices, dict(_read_yaml(file := folder / "config.yaml")), metrics)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, yaml.YAMLError) as error:
        return Run(folder, overrides, f"{file.name} cannot be read ({type(error).__name__}: {error})")


def _read_yaml(file: Path) -> Any:
    return yaml.load(file.read_bytes(), yaml.CSafeLoader)
