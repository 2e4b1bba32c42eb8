"""The forecaster: the mean distance to the true path at every horizon, and a radius that holds it nine times in ten."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from datamodules.forecasts import Forecasts
from deadreckon.errors import InputError
from deadreckon.model_folder import SHIPPED, StoredModel, load_model
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.comparison import score_with_radii
from deadreckon.netcode.forecast.export import stored_forecaster
from deadreckon.netcode.forecast.forecaster import FORECASTER_KIND, Forecaster
from deadreckon.netcode.forecast.inputs import COVERAGE, KNOTS_S
from deadreckon.netcode.forecast.network import ForecastNetwork
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.measures import summarise
from deadreckon.netcode.regression import FirstOrder
from deadreckon.netcode.scoring import Outcome, score
from lightning_modules.compensation import VALIDATION_LINK, LearnedCompensation

_WEIGHTS = np.array([0.4, 0.6, 0.6, 1, 1, 2, 1.5, 1.5, 0.7, 0.5]) / 10 / (0.65 * KNOTS_S**1.7)
"""Each knot's importance, over roughly the error that a straight line makes there in seconds at the usual speed."""
_RADIUS_WEIGHT = 0.15
_SMALLEST_ERROR_S = 1e-4
_VALIDATED_KNOT = int(np.abs(KNOTS_S - VALIDATION_LINK.latency_ms / 1000).argmin())


class Forecast(LearnedCompensation):
    name = "forecaster"
    network: ForecastNetwork
    data: Forecasts
    knot_weights: Tensor

    def __init__(
        self, width: int, depth: int, dropout: float, learning_rate: float, weight_decay: float, start_from: str | None
    ) -> None:
        super().__init__()
        check_number("model.width", width, 1, whole=True)
        check_number("model.depth", depth, 0, whole=True)
        check_number("model.dropout", dropout, 0, 0.9)
        self.network = ForecastNetwork(width, depth, dropout)
        self.register_buffer("knot_weights", torch.tensor(_WEIGHTS, dtype=torch.float32)[:, None], persistent=False)
        self._learning_rate, self._weight_decay = learning_rate, weight_decay
        if start_from:
            stored = load_model(
                SHIPPED / start_from if start_from == "forecaster-doom" else start_from, FORECASTER_KIND
            )
            if (size := (stored.settings["width"], stored.settings["depth"])) != (width, depth):
                raise InputError(f"{start_from}: to start from it, give model.width={size[0]} model.depth={size[1]}")
            super().restore(stored)

    def setup(self, stage: str) -> None:
        if not isinstance(self.data, Forecasts):
            raise InputError("the forecaster has data of its own: use +experiment=forecast")
        if stage == "fit":
            self.network.suit(**self.data.game)

    def training_step(self, batch: dict[str, Tensor], _: int) -> Tensor:
        errors, overshoot, known = self._misses(batch)
        distance_loss = (errors * self.knot_weights * known).sum(0).mean() / self.network.usual_speed
        # This pinball loss is least where the radius is the error's quantile.
        radius_loss = (torch.maximum(COVERAGE * overshoot, (COVERAGE - 1) * overshoot) * known).mean()
        loss = distance_loss + _RADIUS_WEIGHT * radius_loss
        self.log("train/loss", loss, batch_size=errors.shape[1], on_step=False, on_epoch=True)
        return loss

    def validation_step(self, *_: Any) -> None:
        """It also calibrates the radius, so that each checkpoint holds its own calibration."""
        batch = {name: torch.from_numpy(values).to(self.device) for name, values in self.data.validation_batch.items()}
        errors, overshoot, known = self._misses(batch)
        needed = overshoot.masked_fill(~known, torch.nan).nanquantile(COVERAGE, dim=1)
        self.network.widening.copy_(needed.nan_to_num().exp())
        self.log("val/error", errors[_VALIDATED_KNOT, known[_VALIDATED_KNOT]].mean(), batch_size=1, prog_bar=True)

    def test_step(self, *_: Any) -> None:
        """Each match on its own level, through `model.onnx` and the guards, as `Compensator` runs it."""
        data, outcomes, linear_errors, covered, causes = self.data, [], [], [], []
        max_horizon_ms = max(Guarded.max_horizon_ms, data.link.latency_ms + data.link.uplink_ms)
        for match in data.matches("test"):
            try:
                linear_errors.append(score(match.tracks, data.link, FirstOrder(), data.warm_up_s).errors)
            except InputError as error:  # A very short match need not spoil the others.
                causes.append(f"{match.name}: {error}")
                continue
            guarded = Guarded(self.predictor("test"), max_horizon_ms, level=match.level)
            outcome, radii = score_with_radii(match.tracks, data.link, guarded, data.warm_up_s)
            outcomes.append(outcome)
            covered.append(outcome.errors <= radii)
        if not outcomes:
            raise InputError(causes[0])
        self.outcome, linear_error = _joined(outcomes), float(np.concatenate(linear_errors).mean())
        self.add_results(summarise(self.outcome, *data.hits(self.outcome)))
        ratio = float(self.outcome.errors.mean()) / linear_error if linear_error else None
        self.add_results(
            {"linear_error": linear_error, "ratio": ratio, "coverage": float(np.concatenate(covered).mean())}
        )
        self.results["tested_on"] = data.scenario

    def configure_optimizers(self) -> Any:
        configured = self.adam_with_decay(self.network.parameters(), self._learning_rate)
        decoupled = {"weight_decay": self._weight_decay, "decoupled_weight_decay": True, "betas": (0.9, 0.98)}
        configured["optimizer"].param_groups[0].update(decoupled)
        return configured

    def predictor(self, split: str) -> Forecaster:
        return self._forecaster

    def export(self) -> StoredModel:
        return stored_forecaster(self.network)

    def restore(self, stored: StoredModel) -> None:
        self._forecaster = Forecaster(stored)

    def _misses(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """(K, B) the distances to the truth, the logarithm of each over its radius, and where the truth is known."""
        true = batch["path"].permute(2, 1, 0)
        paths = self.network.paths(**{name: values for name, values in batch.items() if name != "path"})
        smallest = _SMALLEST_ERROR_S * self.network.usual_speed
        errors = ((paths.displacement - true.nan_to_num()).square().sum(0) + smallest**2).sqrt()
        return errors, errors.detach().log() - paths.log_radius, ~true[0].isnan()


def _joined(outcomes: list[Outcome]) -> Outcome:
    axes = min(outcome.true.shape[1] for outcome in outcomes)
    firsts = np.cumsum([0, *(outcome.episode[-1] + 1 for outcome in outcomes)])
    places = ("late", "estimate", "true", "judged")
    return Outcome(
        rows=np.concatenate([outcome.rows for outcome in outcomes]),
        episode=np.concatenate([outcome.episode + first for outcome, first in zip(outcomes, firsts, strict=False)]),
        **{name: np.vstack([getattr(outcome, name)[:, :axes] for outcome in outcomes]) for name in places},
        messages_per_s=float(np.mean([outcome.messages_per_s for outcome in outcomes])),
        added_delay_ms=0.0,
    )
