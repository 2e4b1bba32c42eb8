"""The three patterns in the ViZDoom arena, recorded on first use."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.players import PlayerData
from deadreckon.cache import Cache
from deadreckon.errors import InputError
from deadreckon.netcode.arena import open_arena
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.hits import fire_at_estimates, geometric_hits, hit_curves
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.patterns import PATTERNS, WARM_UP_S
from deadreckon.netcode.recording import SPLITS, Recording, record_patterns
from deadreckon.netcode.scoring import Outcome
from deadreckon.netcode.tracks import Tracks

log = logging.getLogger(__name__)


class ArenaRecordings(PlayerData):
    """Training and validation hold every pattern, so one network serves them all. The test holds `pattern`."""

    warm_up_s = WARM_UP_S

    def __init__(
        self,
        cache: Cache,
        link: Mapping[str, Any],
        batches: Mapping[str, Any],
        pattern: str,
        episodes: Mapping[str, int],
        episode_s: float,
        seed: int,
        shots_per_episode: int,
        engine_hits: bool,
    ) -> None:
        super().__init__(link, batches)
        if pattern not in ["all", *PATTERNS]:
            raise InputError(f"unknown pattern {pattern!r}; choose from {', '.join(PATTERNS)} or all")
        for split in SPLITS:
            check_number(f"data.arena.episodes.{split}", episodes[split], 1, whole=True)
        check_number("data.arena.episode_s", episode_s, 1, 600)
        check_number("data.arena.seed", seed, whole=True)
        check_number("data.arena.shots_per_episode", shots_per_episode, 1, whole=True)
        self.scenario = pattern
        self._cache, self._episodes, self._seed = cache, episodes, seed
        self._tics = round(episode_s * TICS_PER_SECOND)
        self._shots_per_episode, self._engine_hits = shots_per_episode, engine_hits
        self._opened: dict[tuple[str, str], Recording] = {}

    @property
    def label(self) -> str:
        return "simulated (scripted opponent in ViZDoom)"

    @property
    def hits_label(self) -> str:
        return "engine" if self._engine_hits else "geometric"

    def fingerprint(self) -> str:
        return ""  # The settings and the code say it all: the engine repeats bit for bit.

    def recording(self, split: str, pattern: str | None = None) -> Recording:
        pattern = pattern or (self.scenario if split == "test" else "all")
        if (split, pattern) not in self._opened:
            self._opened[split, pattern] = Recording(self._recorded(split, pattern))
        return self._opened[split, pattern]

    def tracks(self, split: str) -> Tracks:
        return self.recording(split).tracks

    def tuning_tracks(self) -> Tracks:
        return self.recording("val", self.scenario).tracks

    def hits(self, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
        if not self._engine_hits:
            return fire_at_estimates(geometric_hits, self.tracks("test"), outcome, self._shots_per_episode)
        with open_arena() as arena:
            return fire_at_estimates(arena.shoot, self.tracks("test"), outcome, self._shots_per_episode)

    def hit_curves(self) -> dict[str, list[list[float]]] | None:
        if not self._engine_hits:
            return None

        def measure(folder: Path) -> None:
            with open_arena() as arena:
                (folder / "curves.json").write_text(json.dumps(hit_curves(arena)))

        folder = self._cache.entry("hit_curves", {}, [hit_curves.__module__], measure)
        return json.loads((folder / "curves.json").read_bytes())

    def _recorded(self, split: str, pattern: str) -> Path:
        settings: dict[str, Any] = {
            "patterns": list(PATTERNS) if pattern == "all" else [pattern],
            "split": split,
            "episodes": self._episodes[split],
            "tics": self._tics,
            "seed": self._seed,
            "frame_size": self.batches.frame_size and tuple(self.batches.frame_size),
        }

        def record(folder: Path) -> None:
            log.info("Recording %d %s episodes of %s.", settings["episodes"], split, ", ".join(settings["patterns"]))
            record_patterns(folder, **settings)

        return self._cache.entry("recordings", settings, [record_patterns.__module__], record)
