"""The forecaster's data: a user's matches, saved duels, or with no root the arena's recordings."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import DataLoader, Dataset

from datamodules.forecast_matches import MatchFiles
from datamodules.forecast_samples import CLEAN_LINK, TRAINING_LINKS, Match, Samples, augment, with_retimings
from datamodules.players import PlayerData
from datamodules.real_matches import matches_or_arena
from deadreckon.cache import Cache, fingerprint_files
from deadreckon.errors import InputError
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.duel.episodes import saved_duels
from deadreckon.netcode.level_files import level_beside
from deadreckon.netcode.scale import usual_speed
from deadreckon.netcode.tracks import Tracks

_PRETRAINING_SHARES = (0.95, 0.55)
"""Of the first epoch's samples, and of the last's."""
_PASSES, _FEWEST_BATCHES = 10, 40
"""Little data is trained on for less long: about this many times over, in epochs of at least this many batches."""
_VALIDATION_SAMPLES = 16_000


class Forecasts(PlayerData):
    """`pretraining` is more play in the same game, of another kind. Its share falls as training goes on."""

    def __init__(
        self,
        cache: Cache,
        root: str | None,
        pretraining: str | None,
        up: str | None,
        matches: Mapping[str, Any],
        arena: Mapping[str, Any],
        link: Mapping[str, Any],
        batches: Mapping[str, Any],
    ) -> None:
        super().__init__(link, batches)
        fold, folds, self.hit_radius = matches["fold"], matches["folds"], matches["hit_radius"]
        check_number("data.matches.hit_radius", self.hit_radius)
        self._root = Path(str(root or "")).expanduser()
        self._source: MatchFiles | PlayerData
        if root is None or saved_duels(self._root):
            self._source = matches_or_arena(cache, root, {}, arena, link=link, batches={})
            self.warm_up_s = self._source.warm_up_s  # type: ignore[misc]
        else:
            self._source = MatchFiles(self._root, up, fold, folds)
        self._pretraining = MatchFiles(Path(str(pretraining)).expanduser(), up, None, folds) if pretraining else None
        self.scenario = self._source.scenario

    @property
    def label(self) -> str:
        return self._source.label if isinstance(self._source, PlayerData) else f"tracks in {self._root.resolve().name}"

    def fingerprint(self) -> str:
        if isinstance(self._source, PlayerData):
            return self._source.fingerprint() + _fingerprint(self._pretraining_files)
        return _fingerprint(self._source.files(self._source.test_levels) + self._pretraining_files)

    def matches(self, split: str) -> list[Match]:
        if isinstance(self._source, PlayerData):
            return [Match(self.label, self._source.tracks(split))]
        return self._source.split(split)

    def tracks(self, split: str) -> Tracks:
        return Tracks.joined([match.tracks for match in self.matches(split)])

    @cached_property
    def game(self) -> dict[str, Any]:
        """What `ForecastNetwork.suit` takes."""
        tracks, levels = self.tracks("train"), [match.level for match in self.matches("train") if match.level]
        if not (speed := usual_speed(tracks)):
            raise InputError(f"{self.label}: no player moves, so there is nothing to learn")
        has_height = tracks.position.shape[1] == 3
        knows = {
            "yaw": not np.isnan(tracks.yaw).all(),
            "height": has_height and bool(np.diff(tracks.position[:, 2])[tracks.age[1:] > 0].any()),
            "others": tracks.others is not None and not np.isnan(tracks.others).all(),
            "walls": bool(levels),
            "floors": has_height and any(level.floors for level in levels),
            "trails": isinstance(self._source, MatchFiles) and not levels,
        }
        return {
            "usual_speed": speed,
            "body_radius": max((level.body_radius for level in levels), default=0),
            "knows": knows,
        }

    @cached_property
    def validation_batch(self) -> dict[str, np.ndarray]:
        samples = self._samples(self.matches("val"), CLEAN_LINK)
        return samples.draw(min(len(samples), _VALIDATION_SAMPLES), np.random.default_rng(0), repeats=False)

    def train_dataloader(self) -> DataLoader:
        assert self.trainer and self.trainer.max_epochs
        epoch, epochs, size = self.trainer.current_epoch, self.trainer.max_epochs, self.batches.size
        pools = self._training_samples
        borrowed = round(size * np.interp(epoch, [0, epochs - 1], _PRETRAINING_SHARES)) if len(pools) > 1 else 0
        enough = max(_PASSES * sum(map(len, pools)) // (size * epochs), _FEWEST_BATCHES)
        batches = _Batches(
            pools, [size - borrowed, borrowed], min(enough, self.batches.per_epoch), self.link.seed, epoch
        )
        return DataLoader(batches, batch_size=None)

    @cached_property
    def _training_samples(self) -> list[Samples]:
        pools = [self.matches("train")]
        if self._pretraining and self._pretraining_files:
            pools.append([self._pretraining.read(file) for file in self._pretraining_files])
        return [self._samples(with_retimings(matches, self.link.seed), TRAINING_LINKS) for matches in pools]

    @property
    def _pretraining_files(self) -> list[Path]:
        """None is of a level that is tested."""
        tested = self._source.test_levels if isinstance(self._source, MatchFiles) else []
        return self._pretraining.files(tested) if self._pretraining else []

    def _samples(self, matches: list[Match], links: dict) -> Samples:
        game = self.game
        return Samples(
            matches, links, game["body_radius"], game["usual_speed"], self.link.seed, game["knows"]["trails"]
        )


class _Batches(Dataset):
    """Each depends on its number, the epoch and the seed alone, so a resumed run sees what a whole one does."""

    def __init__(self, pools: list[Samples], counts: list[int], length: int, *seed: int) -> None:
        self._shares, self._length, self._seed = list(zip(pools, counts, strict=False)), length, seed

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, number: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([*self._seed, number])
        parts = [pool.draw(count, rng) for pool, count in self._shares]
        batch = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        augment(batch, rng)
        return batch


def _fingerprint(matches: list[Path]) -> str:
    return fingerprint_files([*matches, *filter(None, map(level_beside, matches))])
