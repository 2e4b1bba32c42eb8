"""Saved duels, so that a method can learn from a person's own play."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from datamodules.players import PlayerData
from deadreckon.cache import Cache, fingerprint_files
from deadreckon.errors import InputError
from deadreckon.netcode.duel.episodes import EPISODE_S, record_split, split_episodes
from deadreckon.netcode.patterns import WARM_UP_S
from deadreckon.netcode.recording import Episode, Recording
from deadreckon.netcode.tracks import Tracks

log = logging.getLogger(__name__)


class Duels(PlayerData):
    """Each duel is cut into episodes. Its last ones test, and those before them validate."""

    warm_up_s = WARM_UP_S

    def __init__(
        self, cache: Cache, link: Mapping[str, Any], batches: Mapping[str, Any], root: Path, folders: list[Path]
    ) -> None:
        super().__init__(link, batches)
        self._cache, self._folders, self._name = cache, folders, root.resolve().name
        self._opened: dict[str, Recording] = {}
        self.scenario = "the end of each duel"
        if not any(self._episodes("test")):
            raise InputError(f"{root}: training, validation and test need a duel of at least {3 * EPISODE_S} s")

    @property
    def label(self) -> str:
        return f"saved duels ({self._name})"

    def fingerprint(self) -> str:
        return fingerprint_files(file for folder in self._folders for file in sorted(folder.glob("*.npy")))

    def recording(self, split: str) -> Recording:
        if split not in self._opened:
            asked = self.batches.frame_size
            size = (asked[0], asked[1]) if asked else None

            def record(folder: Path) -> None:
                log.info("Preparing the duels' %s episodes.", split)
                record_split(folder, self._episodes(split), size)

            settings = {"duels": self.fingerprint(), "split": split, "frame_size": size}
            self._opened[split] = Recording(self._cache.entry("duels", settings, [record_split.__module__], record))
        return self._opened[split]

    def tracks(self, split: str) -> Tracks:
        return self.recording(split).tracks

    def _episodes(self, split: str) -> Iterator[Episode]:
        for folder in self._folders:
            yield from split_episodes(Recording(folder).tracks, split)
