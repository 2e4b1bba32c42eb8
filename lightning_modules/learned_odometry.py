"""Training either odometry network on pairs of scans."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor

from datamodules.scan_pairs import PairBatch
from deadreckon.lidar.network.loss import PoseLoss, displacement_m
from deadreckon.lidar.network.matcher import NetworkMatcher
from deadreckon.lidar.network.stored import KIND, build_network, model_path, store_network
from deadreckon.model_folder import StoredModel, load_model
from deadreckon.torch_weights import load_weights
from lightning_modules.odometry import OdometryMethod


class LearnedOdometry(OdometryMethod):
    def __init__(
        self,
        network: Mapping[str, Any],
        loss: Mapping[str, Any],
        optimizer: Callable[..., Any],
        scheduler: Callable[..., Any],
        start_from: str | None = None,
    ) -> None:
        """`start_from` is a run's folder, or `network` for the shipped weights, to fine-tune."""
        super().__init__()
        self._settings, self._optimizer, self._scheduler = network, optimizer, scheduler
        self.network, self.loss = build_network(network), PoseLoss(**loss)
        sampling = self.network.sampling
        self.results["ground"] = sampling.ground
        self.results["ground_segmenter"] = "none" if sampling.ground == "keep" else sampling.segmenter
        if start_from:
            self.restore(load_model(model_path(start_from), KIND))

    def batch_loss(self, batch: PairBatch) -> tuple[Tensor, Tensor]:
        """The loss, and the mean error of the final pose."""
        motions = self.network(batch.first, batch.second, batch.guess).motions
        return self.loss(motions, batch.truth), displacement_m(motions[-1].detach(), batch.truth).mean()

    def training_step(self, batch: PairBatch, *_: Any) -> Tensor:
        loss, error_m = self.batch_loss(batch)
        self.log_dict({"train/loss": loss, "train/error_m": error_m}, prog_bar=True)
        self.log_dict({"s_x": self.loss.s_x, "s_q": self.loss.s_q})
        return loss

    def validation_step(self, batch: PairBatch, *_: Any) -> None:
        # The checkpoint is picked by the error, because the loss also moves with s_x and s_q.
        loss, error_m = self.batch_loss(batch)
        self.log_dict({"val/loss": loss, "val/error_m": error_m}, batch_size=len(batch.truth.t), sync_dist=True)

    def configure_optimizers(self) -> Any:
        optimizer = self._optimizer(self.parameters())
        return {"optimizer": optimizer, "lr_scheduler": self._scheduler(optimizer)}

    def matcher(self) -> NetworkMatcher:
        return NetworkMatcher(self.network)

    def export(self) -> StoredModel:
        return store_network(self._settings, self.network)

    def restore(self, stored: StoredModel) -> None:
        load_weights(self.network, stored)
