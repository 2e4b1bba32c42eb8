"""GAIL: a policy trained by PPO, in the movement model, to fool a discriminator that knows the recordings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from datamodules.player_batches import Clips
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.policy import Motion, chosen_keys
from deadreckon.netcode.policy_network import Perceptron, PolicyNetwork
from lightning_modules.imitation import Imitation


class AdversarialImitation(Imitation):
    """Every episode starts from a recorded motion and lasts as long as a clip, so its length can leak no reward.

    The recorded keys are replayed on the same open floor. Otherwise walls alone would give the players away.
    """

    name = "gail"

    def __init__(
        self,
        hidden: int,
        learning_rate: float,
        play_episodes: int,
        discriminator_learning_rate: float,
        discount: float,
        trace_decay: float,
        clip_ratio: float,
        minibatches: int,
    ) -> None:
        super().__init__(hidden, learning_rate, play_episodes)
        for name, share in {"discount": discount, "trace_decay": trace_decay, "clip_ratio": clip_ratio}.items():
            check_number(f"model.{name}", share, 0, 1)
        check_number("model.minibatches", minibatches, 1, whole=True)
        self.automatic_optimization = False
        self.discriminator = PolicyNetwork(hidden)
        self.critic = Perceptron(hidden, 1)
        self._discriminator_learning_rate = discriminator_learning_rate
        self._discount, self._trace_decay = discount, trace_decay
        self._clip_ratio, self._minibatches = clip_ratio, minibatches

    def training_step(self, clips: Clips, _: int) -> None:
        start, recorded = clips.start, clips.choices
        policy, rng = self.predictor("train"), self.random_generator()
        their_states, their_choices = self._episodes(start, len(recorded), lambda tic, _: recorded[tic])
        states, choices = self._episodes(start, len(recorded), lambda _, motion: policy.draw_choices(motion, rng))
        optimizers: Any = self.optimizers()
        parts = torch.randperm(len(start.step), device=self.device).chunk(self._minibatches)

        for part in parts:
            theirs = self.discriminator.score(their_states[:-1, part], their_choices[:, part])
            ours = self.discriminator.score(states[:-1, part], choices[:, part])
            discriminator_loss = (functional.softplus(-theirs) + functional.softplus(ours)).mean() / 2
            self._descend(optimizers[0], discriminator_loss)

        with torch.no_grad():
            reward = self.discriminator.score(states[:-1], choices)  # The log-odds of being taken for a player.
            advantage, returns = self._advantages(reward, self.critic(states)[..., 0])
            drawn_with = self.network.log_probability(states[:-1], choices)
        for part in parts:
            ratio = (self.network.log_probability(states[:-1, part], choices[:, part]) - drawn_with[:, part]).exp()
            clipped = ratio.clamp(1 - self._clip_ratio, 1 + self._clip_ratio)
            gain = torch.minimum(ratio * advantage[:, part], clipped * advantage[:, part]).mean()
            self._descend(
                optimizers[1], functional.mse_loss(self.critic(states[:-1, part])[..., 0], returns[:, part]) - gain
            )

        schedules: Any = self.lr_schedulers()
        for schedule in schedules:
            schedule.step()
        figures = {"train/loss": discriminator_loss, "train/reward": reward.mean()}
        self.log_dict(figures, batch_size=len(start.step), on_step=False, on_epoch=True)

    def configure_optimizers(self) -> Any:
        return [
            self.adam_with_decay(self.discriminator.parameters(), self._discriminator_learning_rate),
            self.adam_with_decay([*self.network.parameters(), *self.critic.parameters()], self._learning_rate),
        ]

    def _episodes(
        self, motion: Motion, tics: int, choose: Callable[[int, Motion], np.ndarray]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(tics + 1, B, FEATURES) states, and the (tics, B, 3) choices between them."""
        states, choices = [motion.features()], []
        for tic in range(tics):
            choices.append(choose(tic, motion))
            motion = motion.after(chosen_keys(choices[-1]))
            states.append(motion.features())
        return self.tensor(np.stack(states)), self.tensor(np.stack(choices))

    def _advantages(self, reward: torch.Tensor, value: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Standardised generalised advantage estimates, and the returns that the critic should have given."""
        advantage = reward + self._discount * value[1:] - value[:-1]
        for tic in reversed(range(len(reward) - 1)):
            advantage[tic] += self._discount * self._trace_decay * advantage[tic + 1]
        return (advantage - advantage.mean()) / (advantage.std() + 1e-8), advantage + value[:-1]

    def _descend(self, optimizer: Any, loss: torch.Tensor) -> None:
        optimizer.zero_grad()
        self.manual_backward(loss)
        optimizer.step()
