"""Policies that imitate recorded players, and the first of them: behavioural cloning."""

from typing import Any

import numpy as np
import torch

from datamodules.player_batches import Clips
from deadreckon.model_folder import StoredModel
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.policy import POLICY_KIND, Policy
from deadreckon.netcode.policy_network import PolicyNetwork
from deadreckon.netcode.policy_play import compare_movement, play
from lightning_modules.compensation import LearnedCompensation


class Imitation(LearnedCompensation):
    """Tested twice: as a compensator, and at the keys in the engine."""

    network: PolicyNetwork

    def __init__(self, hidden: int, learning_rate: float, play_episodes: int) -> None:
        super().__init__()
        check_number("model.hidden", hidden, 1, whole=True)
        check_number("model.play_episodes", play_episodes, 1, whole=True)
        self.network = PolicyNetwork(hidden)
        self._learning_rate, self._play_episodes = learning_rate, play_episodes

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(self.device)

    def random_generator(self) -> np.random.Generator:
        """One that follows the run's seed."""
        return np.random.default_rng(int(torch.randint(2**62, ())))

    def test_step(self, *_: Any) -> None:
        super().test_step()
        played = play(self.predictor("test"), self._play_episodes, self.random_generator())
        movement = self.details["movement"] = compare_movement(played, self.data.tracks("test"))
        self.add_results({f"{name}_distance": compared["distance"] for name, compared in movement.items()})

    def predictor(self, split: str) -> Policy:
        return Policy(self.weights())

    def export(self) -> StoredModel:
        return StoredModel(POLICY_KIND, {"method": self.name}, self.weights())


class BehaviouralCloning(Imitation):
    name = "bc"

    def training_step(self, clips: Clips, _: int) -> torch.Tensor:
        loss = -self.network.log_probability(self.tensor(clips.start.features()), self.tensor(clips.choices[0])).mean()
        self.log("train/loss", loss, batch_size=len(clips.start.step), on_step=False, on_epoch=True)
        return loss

    def configure_optimizers(self) -> Any:
        return self.adam_with_decay(self.network.parameters(), self._learning_rate)
