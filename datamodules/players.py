"""Players' tracks behind a link: what the arena's recordings and real matches have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from torch.utils.data import DataLoader

from datamodules.player_batches import Batches
from datamodules.source import DataSource
from deadreckon.errors import InputError
from deadreckon.netcode.hits import DOOM_HIT_RADIUS, hits_from_all_sides
from deadreckon.netcode.link import Link
from deadreckon.netcode.recording import Recording
from deadreckon.netcode.scoring import Outcome
from deadreckon.netcode.tracks import Tracks


class PlayerData(DataSource):
    warm_up_s: ClassVar[float] = 0.0
    """How much of each segment's start is not scored."""
    scenario: str
    """What the test is on, as tables name it."""
    hit_radius = DOOM_HIT_RADIUS

    def __init__(self, link: Mapping[str, Any], batches: Mapping[str, Any]) -> None:
        super().__init__()
        self.link = Link(**link)
        self.batches = Batches(**batches)

    @abstractmethod
    def tracks(self, split: str) -> Tracks:
        """`train`, `val` or `test`. No episode is in two of them."""

    def recording(self, split: str) -> Recording:
        """The same tracks with the shooter's depth frames."""
        raise InputError(f"this method needs depth frames, and {self.label} has none")

    def tuning_tracks(self) -> Tracks:
        """The validation tracks that are most like the test's."""
        return self.tracks("val")

    def hits(self, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
        """For an outcome on the test tracks: what share of each shot hit, and which samples were fired at."""
        return hits_from_all_sides(outcome.estimate, outcome.judged, self.hit_radius), np.arange(len(outcome.rows))

    @property
    def hits_label(self) -> str:
        """How `hits` judges a shot."""
        return "geometric, from eight bearings"

    def hit_curves(self) -> dict[str, list[list[float]]] | None:
        """Hit rate against aiming error, where an engine judges the shots."""
        return None

    def train_dataloader(self) -> DataLoader:
        if self.batches.frames:
            return self.batches.transitions(self.recording("train"))
        return self.batches.clips(self.tracks("train"))

    # The scorer takes a whole split at once, so each of these has one step.
    def val_dataloader(self) -> range:
        return range(1)

    def test_dataloader(self) -> range:
        return range(1)
