"""A policy that plays like recorded players: what it sees, what it may press, and its use as a compensator.

It runs on numpy, so a game that embeds it needs no torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from deadreckon.netcode.movement import (
    FRICTION,
    RUN_FORWARD,
    RUN_SIDE,
    THRUST_PER_KEY_UNIT,
    TICS_PER_SECOND,
    WALK_FORWARD,
    WALK_SIDE,
    facing,
    next_step,
    roll_out,
    thrust,
    to_complex,
    wrap_degrees,
)
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.window import Window, blend

POLICY_KIND = "movement-policy"
REMEMBERED_TICS = 12
FEATURES = 2 + 3 * REMEMBERED_TICS


def _both_ways(*amounts: float) -> np.ndarray:
    return np.array([*(-amount for amount in reversed(amounts)), 0, *amounts], dtype=float)


CHOICES = (
    _both_ways(WALK_FORWARD, RUN_FORWARD),
    _both_ways(WALK_SIDE, RUN_SIDE),
    _both_ways(1, 2, 3, 4, 5, 7, 10, 15, 25) * 360 / 256,
)
"""What forward, side and turn (degrees a tic) may be. The policy gives a distribution over each."""


@dataclass(frozen=True, eq=False)
class Motion:
    """B players' recent positions and yaw, put as the last step and the keys that would explain the steps before."""

    step: np.ndarray
    """(B,) complex, the last tic's displacement."""
    yaw: np.ndarray
    keys: np.ndarray
    """(B, REMEMBERED_TICS, 3), newest last."""

    @classmethod
    def of_window(cls, window: Window) -> Self:
        tics = np.arange(-REMEMBERED_TICS - 1, 1) / TICS_PER_SECOND
        places = window.bracket(np.broadcast_to(tics, (len(window.count), len(tics))))
        yaw = blend(np.unwrap(window.yaw, period=360), *places)
        return cls.of_path(blend(to_complex(window.position), *places), yaw)

    @classmethod
    def of_path(cls, position: np.ndarray, yaw: np.ndarray) -> Self:
        """From (B, REMEMBERED_TICS + 2) complex positions and yaws, a tic apart."""
        steps = np.diff(position)
        push = (steps[:, 1:] - FRICTION * steps[:, :-1]) / facing(yaw[:, 2:]) / THRUST_PER_KEY_UNIT
        keys = np.stack([push.real, -push.imag, wrap_degrees(np.diff(yaw[:, 1:]))], axis=-1)
        return cls(steps[:, -1], yaw[:, -1], keys)

    def features(self) -> np.ndarray:
        """(B, FEATURES), all in the player's own frame."""
        features = np.empty((len(self.step), FEATURES), dtype=np.float32)
        own_step = self.step / facing(self.yaw) / 8
        features[:, 0], features[:, 1] = own_step.real, own_step.imag
        features[:, 2:] = (self.keys / [30, 30, 5]).reshape(len(self.step), -1)
        return np.clip(features, -5, 5, out=features)  # Walls and blows look like keys of any size.

    def after(self, keys: np.ndarray) -> Self:
        """A tic later on open floor, with (B, 3) keys pressed."""
        yaw = self.yaw + keys[:, 2]
        remembered = np.concatenate([self.keys[:, 1:], keys[:, None]], axis=1)
        return type(self)(next_step(self.step, thrust(keys, yaw)), yaw, remembered)


class Policy(Predictor):
    """A stored `PolicyNetwork`. As a compensator, it presses its expected keys in the movement model."""

    history = REMEMBERED_TICS + 2
    needs_yaw = True

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        layers = sorted({int(name.partition(".")[0]) for name in weights})
        self._layers = [(weights[f"{layer}.weight"].T.copy(), weights[f"{layer}.bias"]) for layer in layers]
        if not layers or self._logits(np.zeros((1, FEATURES))).shape[1] != sum(map(len, CHOICES)):
            raise ValueError("the weights do not give a score for each key")

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        motion = Motion.of_window(window)

        def advance() -> np.ndarray:
            nonlocal motion
            odds = self._odds(motion)
            motion = motion.after(np.stack([p @ choices for p, choices in zip(odds, CHOICES, strict=True)], axis=1))
            return motion.step

        return window.moved_by(roll_out(advance, horizon) * (window.count > 1))

    def draw_choices(self, motion: Motion, rng: np.random.Generator) -> np.ndarray:
        """(B, 3) indices into `CHOICES`, drawn as a player would press them."""
        drawn = [(p.cumsum(axis=1)[:, :-1] < rng.random((len(p), 1))).sum(axis=1) for p in self._odds(motion)]
        return np.stack(drawn, axis=1)

    def _logits(self, values: np.ndarray) -> np.ndarray:
        for weight, bias in self._layers[:-1]:
            values = np.maximum(values @ weight + bias, 0)
        weight, bias = self._layers[-1]
        return values @ weight + bias

    def _odds(self, motion: Motion) -> list[np.ndarray]:
        heads = np.split(self._logits(motion.features()), np.cumsum([len(choices) for choices in CHOICES[:-1]]), axis=1)
        odds = [np.exp(head - head.max(axis=1, keepdims=True)) for head in heads]
        return [head / head.sum(axis=1, keepdims=True) for head in odds]


def chosen_keys(choices: np.ndarray) -> np.ndarray:
    """(..., 3) indices into `CHOICES` → keys."""
    return np.stack([values[choices[..., key]] for key, values in enumerate(CHOICES)], axis=-1)


def nearest_choices(keys: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(..., 3) keys → indices. One between two choices goes to either at random, so that the mean is kept."""
    places = [np.interp(keys[..., key], values, np.arange(len(values))) for key, values in enumerate(CHOICES)]
    return np.floor(np.stack(places, axis=-1) + rng.random(keys.shape)).astype(np.int64)
