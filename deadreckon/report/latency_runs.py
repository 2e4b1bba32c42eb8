"""`latency.json`: what a compensation run keeps, beyond its metrics, for a report on many runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from deadreckon.atomic import write_text
from deadreckon.errors import InputError
from deadreckon.report.latency import Result
from deadreckon.report.replay import Clip
from deadreckon.report.runs import Pool, Run, pool_seeds

FORMAT_VERSION = 1
_FILE = "latency.json"
_OF_THE_METHOD = ("model.", "trainer", "data.batches.", "checkpoint")
"""Settings that tell two rows of a table apart. Any other makes a table of its own."""
_ALREADY_NAMED = ("model", "latency_ms", "pattern", "data.root")


def figures_of(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """A run's metrics as a `Result` holds them."""
    return {
        key.removeprefix("test/"): value
        for key, value in metrics.items()
        if key.startswith("test/") or key == "history"
    }


def save_result(run: Path, result: Result) -> None:
    stored = {"format_version": FORMAT_VERSION, **asdict(result)}
    del stored["seeds"]
    write_text(run / _FILE, json.dumps(stored, default=lambda array: array.round(3).tolist()) + "\n")


def is_latency_run(run: Run) -> bool:
    return (run.folder / _FILE).is_file()


def pooled_results(runs: Sequence[Run]) -> list[Result]:
    pools = pool_seeds(runs)
    has_one_source = len({run.metrics.get("data") for run in runs}) == 1
    return [_read_result(pool, has_one_source) for pool in pools]


def _read_result(pool: Pool, has_one_source: bool) -> Result:
    run = pool.runs[0]
    settings = {
        key: f"{key.removeprefix('model.')}={value}"
        for key, value in pool.settings.items()
        if key not in _ALREADY_NAMED
    }
    of_method = [text for key, text in settings.items() if key.startswith(_OF_THE_METHOD) and key in run.overrides]
    of_scenario = [text for key, text in settings.items() if not key.startswith(_OF_THE_METHOD)]
    try:
        stored = json.loads((run.folder / _FILE).read_bytes())
        if (version := stored.pop("format_version")) != FORMAT_VERSION:
            raise ValueError(f"format version {version} is not {FORMAT_VERSION}")
        source = [] if has_one_source else [stored["labels"]["data"]]
        stored["method"] = " ".join([stored["method"], *of_method])
        stored["scenario"] = "; ".join([stored["scenario"], *source, *of_scenario])
        stored["clip"] = Clip(**{name: np.array(path, dtype=float) for name, path in stored["clip"].items()})
        return Result(**stored, seeds=[figures_of(run.metrics) for run in pool.runs])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{run.folder / _FILE}: cannot be read ({error})") from error
