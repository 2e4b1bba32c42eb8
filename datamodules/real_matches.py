"""Real players, from a folder with one CSV a match, split by level."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from datamodules.arena_recordings import ArenaRecordings
from datamodules.duels import Duels
from datamodules.players import PlayerData
from deadreckon.cache import Cache, fingerprint_files
from deadreckon.errors import InputError
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.duel.episodes import saved_duels
from deadreckon.netcode.player_files import matches_by_level, read_match
from deadreckon.netcode.tracks import Tracks

FOLDS = 3


class RealMatches(PlayerData):
    """In order of name, every third level from number `fold` on is tested. Of the rest, every fifth validates."""

    def __init__(
        self,
        link: Mapping[str, Any],
        batches: Mapping[str, Any],
        root: str,
        fold: int,
        hit_radius: float,
        up: str | None = None,
    ) -> None:
        super().__init__(link, batches)
        check_number("data.matches.fold", fold, 0, FOLDS - 1, whole=True)
        check_number("data.matches.hit_radius", hit_radius)
        if self.batches.frames:
            raise InputError(f"{root}: matches hold no depth frames, which this method needs; leave out data.root")
        self._root, self.hit_radius, self._up = Path(str(root)).expanduser(), hit_radius, up
        self._files = matches_by_level(self._root)
        if len(self._files) < FOLDS:
            raise InputError(f"{root}: training, validation and test need a level each, and it has {len(self._files)}")
        test = list(self._files)[fold::FOLDS]
        rest = [level for level in self._files if level not in test]
        self._levels = {"test": test, "val": rest[::5], "train": [level for level in rest if level not in rest[::5]]}
        self._read: dict[str, Tracks] = {}
        self.scenario = ", ".join(test) if len(test) < 6 else f"fold {fold}"

    @property
    def label(self) -> str:
        return f"real players ({self._root.resolve().name})"

    def fingerprint(self) -> str:
        return fingerprint_files(self._matches("train") + self._matches("val"))

    def tracks(self, split: str) -> Tracks:
        if split not in self._read:
            self._read[split] = Tracks.joined([read_match(file, self._up) for file in self._matches(split)])
        return self._read[split]

    def _matches(self, split: str) -> list[Path]:
        return [file for level in self._levels[split] for file in self._files[level]]


def matches_or_arena(
    cache: Cache,
    root: str | None,
    matches: Mapping[str, Any],
    arena: Mapping[str, Any],
    up: str | None = None,
    **shared: Any,
) -> PlayerData:
    if root is None:
        return ArenaRecordings(cache, **shared, **arena)
    if duels := saved_duels(folder := Path(str(root)).expanduser()):
        return Duels(cache, **shared, root=folder, folders=duels)
    return RealMatches(**shared, root=root, up=up, **matches)
