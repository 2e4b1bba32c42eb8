"""DRL: double Q-learning of the opponent's next action from depth frames."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from deadreckon.errors import InputError
from deadreckon.model_folder import StoredModel
from deadreckon.netcode.action_guess import ACTIONS, Q_NETWORK_KIND, ActionHolder, guess_at, judge_guesses, past_actions
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.q_network import QNetwork
from deadreckon.netcode.recording import SCREEN
from lightning_modules.compensation import LearnedCompensation


class DeepQLearning(LearnedCompensation):
    """The recordings are the replay buffer.

    A guess does not move the opponent, so a transition tells what each of the nine guesses would have earned. All nine
    Q-values learn from it, and nothing needs exploring.
    """

    name = "drl"

    def __init__(
        self,
        frame_size: Sequence[int],
        frames: int,
        gaze: float | None,
        convolutions: Sequence[Sequence[int]],
        hidden: int,
        reward: Mapping[str, float],
        discount: float,
        target_every: int,
        learning_rate: float,
    ) -> None:
        super().__init__()
        if not (isinstance(frame_size, list) and len(frame_size) == 2):
            raise InputError(f"model.frame_size must be [width, height], not {frame_size!r}")
        for side, pixels, drawn in zip(("width", "height"), frame_size, SCREEN, strict=True):
            check_number(f"the {side} in model.frame_size", pixels, 1, drawn, whole=True)
        if gaze is not None:
            check_number("model.gaze", gaze, 0.01, 1)
        check_number("model.frames", frames, 1, 32, whole=True)
        check_number("model.discount", discount, 0, 0.999)
        check_number("model.target_every", target_every, 1, whole=True)
        self._shape: dict[str, Any] = {
            "frame_size": frame_size,
            "frames": frames,
            "gaze": gaze,
            "convolutions": convolutions,
            "hidden": hidden,
        }
        self.network = QNetwork(**self._shape)
        self.target_network = copy.deepcopy(self.network).requires_grad_(False)
        self._frames, self._reward, self._discount = frames, reward, discount
        self._target_every, self._learning_rate = target_every, learning_rate

    def training_step(self, batch: dict[str, torch.Tensor], _: int) -> torch.Tensor:
        if self.global_step % self._target_every == 0:
            self.target_network.load_state_dict(self.network.state_dict())
        state, next_state = batch["frames"][:, :-1], batch["frames"][:, 1:]
        with torch.no_grad():
            best_next = self.network(next_state).argmax(dim=1, keepdim=True)
            future = self.target_network(next_state).gather(1, best_next)
            target = self._rewards(batch["action"], batch["previous_action"]) + self._discount * future
        # Squared, not Huber: the rare reward for a change must weigh in at its full size.
        loss = (batch["weight"][:, None] * (self.network(state) - target).square()).mean()
        self.log("train/loss", loss, batch_size=len(state), on_step=False, on_epoch=True)
        return loss

    def validation_step(self, *_: Any) -> None:
        figures = self._judged_guesses("val")
        self.log_dict({f"val/{name}": value for name, value in figures.items() if value is not None}, batch_size=1)

    def test_step(self, *_: Any) -> None:
        super().test_step()
        self.add_results(self._judged_guesses("test"))

    def predictor(self, split: str) -> Predictor:
        return ActionHolder(self.data.recording(split), self._guess, self._frames)

    def configure_optimizers(self) -> Any:
        return self.adam_with_decay(self.network.parameters(), self._learning_rate)

    def export(self) -> StoredModel:
        return StoredModel(Q_NETWORK_KIND, self._shape, self.weights())

    def _rewards(self, action: torch.Tensor, previous_action: torch.Tensor) -> torch.Tensor:
        """(B, ACTIONS) what each guess earns."""
        right = torch.where(action != previous_action, self._reward["right_on_change"], self._reward["right"])
        return torch.where(functional.one_hot(action, ACTIONS).bool(), right[:, None], self._reward["wrong"]).float()

    @torch.no_grad()
    def _guess(self, frames: np.ndarray) -> np.ndarray:
        return self.network(torch.from_numpy(frames).to(self.device)).argmax(dim=1).cpu().numpy()

    def _judged_guesses(self, split: str) -> dict[str, float | None]:
        recording = self.data.recording(split)
        tracks = recording.tracks
        rows = np.flatnonzero((tracks.age >= self.data.warm_up_s) & (np.arange(len(tracks)) < tracks.last_row))
        guesses = guess_at(recording, self._guess, tracks.rows_up_to(rows, self._frames))
        actions = torch.from_numpy(past_actions(tracks))
        earned = self._rewards(actions[rows + 1], actions[rows])[np.arange(len(rows)), guesses]
        return {"reward": float(earned.mean()), **judge_guesses(tracks, rows, guesses)}
