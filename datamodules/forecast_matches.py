"""A user's matches for the forecaster: CSV files, each with its level if a file of the same name holds one."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from datamodules.forecast_samples import Match
from deadreckon.errors import InputError
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.level_files import level_beside, load_level
from deadreckon.netcode.player_files import matches_by_level, read_match
from deadreckon.netcode.tracks import Tracks

_FEWEST_LEVELS = 3
_VALIDATION, _TEST = 0.1, 0.2


class MatchFiles:
    """In order of name, every `folds`-th level from number `fold` on is tested. The end of each other match validates.

    With under three levels, the test takes the end of every match instead. With no `fold`, nothing is held out for it.
    """

    def __init__(self, root: Path, up: str | None, fold: int | None, folds: int) -> None:
        check_number("data.matches.folds", folds, 2, whole=True)
        if not root.exists():
            raise InputError(f"{root}: no such CSV file or folder")
        self._up = up
        self._files = {root.stem.lower(): [root]} if root.is_file() else matches_by_level(root)
        self._test_share, self.test_levels = 0.0, []
        if fold is None:
            self.scenario = "the validation data, since nothing was held out"
        elif len(self._files) < _FEWEST_LEVELS:
            self._test_share, self.scenario = _TEST, "the last fifth of each match"
        else:
            check_number("data.matches.fold", fold, 0, min(folds, len(self._files)) - 1, whole=True)
            self.test_levels = list(self._files)[fold::folds]
            self.scenario = ", ".join(self.test_levels) if len(self.test_levels) < 6 else f"fold {fold}"
        self._read: dict[Path, Match] = {}

    def files(self, left_out: list[str]) -> list[Path]:
        return [file for level, files in self._files.items() if level not in left_out for file in files]

    def split(self, split: str) -> list[Match]:
        if split == "test" and self.test_levels:
            return [self.read(file) for level in self.test_levels for file in self._files[level]]
        tested = 1 - self._test_share
        spans = {"train": (0, tested - _VALIDATION), "val": (tested - _VALIDATION, tested), "test": (tested, 1)}
        span = spans["val" if split == "test" and not self._test_share else split]
        matches = [self.read(file) for file in self.files(self.test_levels)]
        parts = [replace(match, tracks=_span_of(match.tracks, *span)) for match in matches]
        if not any(len(part.tracks) for part in parts):
            raise InputError(f"{matches[0].name}: too little play to train, validate and test on")
        return [part for part in parts if len(part.tracks)]

    def read(self, file: Path) -> Match:
        if file not in self._read:
            level = level_beside(file)
            self._read[file] = Match(
                file.stem, read_match(file, self._up), load_level(level, self._up or "z") if level else None
            )
        return self._read[file]


def _span_of(tracks: Tracks, start: float, end: float) -> Tracks:
    """The rows between two quantiles of the match's time, which all of its players share."""
    first, last = np.quantile(tracks.time, [start, end])
    kept = (tracks.time >= first) & ((tracks.time < last) | (end == 1))
    columns = {field.name: getattr(tracks, field.name) for field in fields(tracks) if field.name != "lengths"}
    lengths = np.unique(tracks.segment[kept], return_counts=True)[1]
    return replace(tracks, lengths=lengths, **{name: rows[kept] for name, rows in columns.items() if rows is not None})
