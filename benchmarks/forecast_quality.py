"""The forecaster on real players, cross-validated by level. It trains 14 models, in about 30 CPU-minutes.

`python -m benchmarks.forecast_quality FOLDER` keeps the runs there, reuses finished ones, and prints every table.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.table import Quality, Row, markdown, real_data
from datamodules.real_matches import FOLDS
from deadreckon.netcode.comparison import LINEAR, score_with_radii
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.hits import hits_from_all_sides
from deadreckon.netcode.level_files import load_level
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import load_method
from deadreckon.netcode.player_files import matches_by_level, read_match
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.tracks import Tracks

_CLEAN = {f"{latency} ms": Link(latency) for latency in (50, 100, 200, 300)}
_LOSSY, _SPARSE = "200 ms, 10% loss, 20 ms jitter", "200 ms, 10 updates a second"
_LINKS = _CLEAN | {_LOSSY: Link(200, jitter_ms=20, loss=0.1), _SPARSE: Link(200, update_hz=10)}
_TARGETS = {
    "Doom": {"50 ms": 0.5, "100 ms": 0.5, "200 ms": 0.5, "300 ms": 0.55, _LOSSY: 0.6},
    "QuakeWorld": {"200 ms": 0.75},
}
_FORECASTER, _AT_200 = "forecaster", {"200 ms": Link(200)}


class Tally:
    """Sums of samples, errors, hits and truths within the radius, by method, link and match."""

    def __init__(self) -> None:
        self.sums: dict[str, dict[str, dict[str, np.ndarray]]] = defaultdict(lambda: defaultdict(dict))

    def add(self, name: str, method: Predictor, match: str, tracks: Tracks, links: Mapping[str, Link]) -> None:
        for condition, link in links.items():
            outcome, radii = score_with_radii(tracks, link, method)
            errors, hits = outcome.errors, hits_from_all_sides(outcome.estimate, outcome.judged)
            covered = np.nan if radii is None else (errors <= radii).sum()
            self.sums[name][condition][match] = np.array([len(errors), errors.sum(), hits.sum(), covered])

    def means(self, name: str, condition: str, *matches: str) -> np.ndarray:
        """Error, hit rate and coverage, pooled over these matches or else all."""
        by_match = self.sums[name][condition]
        sums = np.sum([by_match[match] for match in matches or by_match], axis=0)
        return sums[1:] / sums[0]

    def cell(self, name: str, condition: str, *matches: str) -> str:
        if condition not in self.sums[name]:
            return ""
        matches = matches or tuple(self.sums[name][condition])
        (error, hit_rate, _), linear = self.means(name, condition, *matches), self.means(LINEAR, condition, *matches)[0]
        return f"{error:.3g}, {error / linear:.3f}×, {hit_rate:.1%}"

    def tables(self) -> str:
        """Each cell is the mean error, its ratio to linear and the hit rate."""
        rows = [[name, *(self.cell(name, condition) for condition in _LINKS)] for name in self.sums]
        rows.append(["within the radius", *(self._covered(condition) for condition in _LINKS)])
        by_match = [
            [match, *(self.cell(_FORECASTER, condition, match) for condition in _CLEAN), self._covered("200 ms", match)]
            for match in sorted(self.sums[_FORECASTER]["200 ms"])
        ]
        return f"{_table(['method', *_LINKS], rows)}\n\n{_table(['match', *_CLEAN, 'within the radius'], by_match)}"

    def _covered(self, condition: str, *matches: str) -> str:
        return f"{self.means(_FORECASTER, condition, *matches)[2]:.1%}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _trained(run: Path, *overrides: str) -> Predictor:
    if not (run / "metrics.json").is_file():
        command = [sys.executable, "-m", "deadreckon", "train", *overrides, "logger=none", f"hydra.run.dir='{run}'"]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return load_method(run)


def doom(runs: Path) -> Tally:
    root, tally = real_data() / "players/doom", Tally()
    for fold in range(FOLDS):
        data = f"data.root='{root}'", f"data.matches.fold={fold}"
        more = f"data.matches.folds={FOLDS}", f"data.pretraining='{root}_pve'", "model.dropout=0"
        forecaster = _trained(runs / f"doom-{fold}", "+experiment=forecast", *data, *more)
        methods = {"physics": load_method("physics")} | {
            name: _trained(runs / f"{name}-{fold}", "+experiment=doom_imitation", f"model={name}", *data)
            for name in ("bc", "gail")
        }
        for file in [file for files in list(matches_by_level(root).values())[fold::FOLDS] for file in files]:
            tracks, level = read_match(file), load_level(file.with_suffix(".wad"))
            match = file.stem.removeprefix("dm_").rpartition("_")[0]
            tally.add(LINEAR, load_method("for"), match, tracks, _LINKS)
            for name, method in (methods | {_FORECASTER: forecaster}).items():
                tally.add(name, Guarded(method, level=level), match, tracks, _LINKS)
            no_yaw = replace(tracks, yaw=tracks.yaw * np.nan)
            bare = replace(no_yaw, position=np.ascontiguousarray(tracks.position[:, :2]), others=None)
            tally.add("… with no level", Guarded(forecaster), match, tracks, _AT_200)
            tally.add("… with no yaw", Guarded(forecaster, level=level), match, no_yaw, _AT_200)
            tally.add("… from its own x and y alone", Guarded(forecaster), match, bare, _AT_200)
    return tally


def quakeworld(runs: Path) -> Tally:
    root, tally = real_data() / "players/quakeworld", Tally()
    for fold, (level, [file]) in enumerate(matches_by_level(root).items()):
        data = f"data.root='{root}'", f"data.matches.fold={fold}"
        forecaster, tracks = _trained(runs / f"quakeworld-{fold}", "+experiment=forecast", *data), read_match(file)
        tally.add(LINEAR, load_method("for"), level, tracks, _LINKS)
        for name, method in {"physics": load_method("physics"), _FORECASTER: forecaster}.items():
            tally.add(name, Guarded(method), level, tracks, _LINKS)
    return tally


def _against_targets(game: str, tally: Tally) -> list[Row]:
    rows = []
    for condition, target in _TARGETS[game].items():
        (error, hit_rate, _), (linear, linear_hit_rate, _) = (tally.means(n, condition) for n in (_FORECASTER, LINEAR))
        what = f"mean error, real {game} players, {condition}; hit rate {hit_rate:.1%} against {linear_hit_rate:.1%}"
        rows.append(Quality(what, error, linear, LINEAR, f"≤ {target}×", bool(error <= target * linear)))
    coverage = 100 * tally.means(_FORECASTER, "200 ms")[2]
    return [
        *rows,
        Quality(f"% within the 90% radius, {game}, 200 ms", coverage, target="87–93", met=87 <= coverage <= 93),
    ]


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as runs:
        return _against_targets("Doom", doom(Path(runs))) + _against_targets("QuakeWorld", quakeworld(Path(runs)))


if __name__ == "__main__":
    for title, cross_validate in (("Doom", doom), ("QuakeWorld", quakeworld)):
        scores = cross_validate(Path(sys.argv[1]).resolve())
        print(f"## {title}\n\n{markdown(_against_targets(title, scores))}\n\n{scores.tables()}\n", flush=True)
