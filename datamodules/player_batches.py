"""Training batches for the methods that learn to compensate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.utils.data import BatchSampler, DataLoader, Dataset, RandomSampler

from deadreckon.errors import InputError
from deadreckon.netcode.action_guess import mirrored, past_actions
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.policy import Motion, Policy, nearest_choices
from deadreckon.netcode.recording import Recording
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

_CHANGE_PRIORITY = 8


class Clips:
    """A plain class, which the loader and the trainer leave on the CPU, where the movement model runs."""

    def __init__(self, start: Motion, choices: np.ndarray) -> None:
        self.start = start
        self.choices = choices
        """(tics, B, 3) what each player pressed next."""


@dataclass(frozen=True)
class Batches:
    """What a method asks of its training data. Its config file sets this."""

    size: int = 1
    per_epoch: int = 1
    frames: int = 0
    """If not 0, a batch holds transitions between stacks of this many depth frames."""
    frame_size: Sequence[int] | None = None
    """Width and height."""
    clip_tics: int = 1
    """Otherwise it holds clips: a player's motion so far, and the keys pressed in this many next tics."""

    def __post_init__(self) -> None:
        for name in ("size", "per_epoch", "clip_tics"):
            check_number(f"data.batches.{name}", getattr(self, name), 1, whole=True)

    def transitions(self, recording: Recording) -> DataLoader:
        """Half of each batch is mirrored.

        Changes of action are rare and carry most of the reward, so they are replayed more often, at a weight that
        undoes it. The expected loss is the same, with a fraction of the noise.
        """
        tracks, actions = recording.tracks, past_actions(recording.tracks)
        rows = _rows_with_room(tracks, before=self.frames - 1, after=1)
        repeats = np.where(np.roll(actions, -1) != actions, _CHANGE_PRIORITY, 1)
        weights = (repeats[rows].mean() / repeats).astype(np.float32)

        def at(rows: np.ndarray) -> dict[str, np.ndarray]:
            frames = recording.frames(tracks.rows_up_to(rows + 1, self.frames + 1))
            previous, following = actions[rows], actions[rows + 1]
            frames[1::2] = torch.from_numpy(frames[1::2]).flip(-1).numpy()  # Several times as quick as numpy.
            previous[1::2], following[1::2] = mirrored(previous[1::2]), mirrored(following[1::2])
            return {"frames": frames, "action": following, "previous_action": previous, "weight": weights[rows]}

        return self._loader(at, np.repeat(rows, repeats[rows]))

    def clips(self, tracks: Tracks) -> DataLoader:
        if tracks.keys is None or np.isnan(tracks.yaw).any():
            raise InputError("imitation needs the columns yaw, forward, side and turn in every training match")
        rate = 1 / np.median(np.diff(tracks.clock))
        if abs(rate - TICS_PER_SECOND) > 1:
            raise InputError(
                f"imitation needs Doom's {TICS_PER_SECOND} rows a second, and these tracks have {rate:.3g}"
            )
        keys = tracks.keys

        def at(rows: np.ndarray) -> Clips:
            motion = Motion.of_window(Window.of_rows(tracks, tracks.rows_up_to(rows, Policy.history)))
            pressed = keys[rows + np.arange(1, self.clip_tics + 1)[:, None]]
            return Clips(motion, nearest_choices(pressed, np.random.default_rng(rows)))

        return self._loader(at, _rows_with_room(tracks, before=1, after=self.clip_tics))

    def _loader(self, at: Callable[[np.ndarray], Any], rows: np.ndarray) -> DataLoader:
        sampler = RandomSampler(range(len(rows)), replacement=True, num_samples=self.size * self.per_epoch)
        return DataLoader(_WholeBatches(at, rows), batch_size=None, sampler=BatchSampler(sampler, self.size, False))


def _rows_with_room(tracks: Tracks, before: int, after: int) -> np.ndarray:
    rows = np.arange(len(tracks))
    rows = rows[(rows - before >= tracks.first_row) & (rows + after <= tracks.last_row)]
    if not len(rows):
        raise InputError(f"no training episode has the {before + after + 1} tics that one sample needs")
    return rows


class _WholeBatches(Dataset):
    def __init__(self, at: Callable[[np.ndarray], Any], rows: np.ndarray) -> None:
        self._at, self._rows = at, rows

    def __getitem__(self, indices: list[int]) -> Any:
        return self._at(self._rows[indices])
