"""The test that every compensation method takes, and the one module for all of those that do not learn."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import nn

from datamodules.players import PlayerData
from datamodules.source import DataSource
from deadreckon.errors import InputError
from deadreckon.model_folder import StoredModel
from deadreckon.netcode.link import Link
from deadreckon.netcode.measures import summarise
from deadreckon.netcode.methods import make_method, stored_method
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.scoring import Outcome, errors_by_history, score
from deadreckon.torch_weights import load_weights, weights_of
from lightning_modules.method import Method

VALIDATION_LINK = Link(latency_ms=200)
"""Fixed, so that a trained model does not depend on the link that it is tested on."""


class Compensation(Method):
    name: str
    outcome: Outcome
    """The test's samples."""

    def __init__(self) -> None:
        super().__init__()
        self.details: dict[str, Any] = {}
        """What the report shows beyond `results`."""

    @abstractmethod
    def predictor(self, split: str) -> Predictor:
        """The method as it now stands, to be scored on this split."""

    @property
    def data(self) -> PlayerData:
        return self._players(self.trainer.datamodule)  # type: ignore[attr-defined]

    def setup(self, stage: str) -> None:
        self._players(self.data)

    def validation_step(self, *_: Any) -> None:
        outcome = score(self.data.tracks("val"), VALIDATION_LINK, self.predictor("val"), self.data.warm_up_s)
        self.log("val/error", outcome.errors.mean(), batch_size=1, prog_bar=True)

    def test_step(self, *_: Any) -> None:
        self.outcome = score(self.data.tracks("test"), self.data.link, self.predictor("test"), self.data.warm_up_s)
        self.add_results(summarise(self.outcome, *self.data.hits(self.outcome)))

    def add_results(self, figures: dict[str, Any]) -> None:
        self.results.update({f"test/{name}": value for name, value in figures.items()})

    def _players(self, data: DataSource) -> PlayerData:
        if not isinstance(data, PlayerData):
            raise InputError(f"{self.name} compensates latency: use +experiment=doom_latency or doom_imitation")
        return data


class FixedCompensation(Compensation):
    """Any method of `netcode.methods`. A list of values for `history` leaves the choice to the validation data."""

    learns = False

    def __init__(self, method: str, **settings: Any) -> None:
        super().__init__()
        self.name = method
        self._settings = settings
        history = settings.get("history")
        self._candidates = {}
        if isinstance(history, list) and history:
            self._candidates = {value: self._with_history(value) for value in history}
        self._method = next(iter(self._candidates.values())) if self._candidates else make_method(method, **settings)

    def tune(self, data: DataSource) -> None:
        players = self._players(data)
        if self._candidates:
            tracks = players.tuning_tracks()
            errors = errors_by_history(self._with_history, self._candidates, tracks, players.link, players.warm_up_s)
            self._method = self._candidates[min(errors, key=errors.__getitem__)]
            self.details["validation_error_by_history"] = sorted(errors.items())
        if "history" in self._settings:
            self.results["history"] = self._method.history

    def predictor(self, split: str) -> Predictor:
        return self._method

    def export(self) -> StoredModel:
        return stored_method(self.name, self._method)

    def _with_history(self, history: int) -> Predictor:
        return make_method(self.name, **{**self._settings, "history": history})


class LearnedCompensation(Compensation):
    """One whose stored model is the weights of `network`."""

    network: nn.Module

    def weights(self) -> dict[str, np.ndarray]:
        return weights_of(self.network)

    def restore(self, stored: StoredModel) -> None:
        load_weights(self.network, stored)

    def adam_with_decay(self, parameters: Any, learning_rate: float) -> dict[str, Any]:
        """A short warm-up, then a straight line down to 0 by the last batch."""
        optimizer = torch.optim.Adam(parameters, learning_rate, fused=True)
        batches = float(self.trainer.estimated_stepping_batches)
        decay = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: min((done + 1) / 50, 1 - done / batches))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": decay, "interval": "step"}}
