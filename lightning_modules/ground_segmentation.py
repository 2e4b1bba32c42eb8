"""Training Cylinder3D to find the ground, and testing it beside the geometric segmenter."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from datamodules.labelled_scans import GroundBatch
from deadreckon.lidar.ground import segment_ground
from deadreckon.lidar.ground.augmentation import Labelled
from deadreckon.lidar.ground.cylinder3d import Cylinder3D
from deadreckon.lidar.ground.labels import GroundScores, ground_scores, mean_scores
from deadreckon.lidar.ground.loss import segmentation_loss
from deadreckon.lidar.ground.stored import store_network
from deadreckon.model_folder import StoredModel
from deadreckon.torch_weights import load_weights
from lightning_modules.method import Method

_WARM_UP_SHARE = 0.03


class GroundSegmentation(Method):
    def __init__(self, network: Mapping[str, Any], optimizer: Callable[..., Any]) -> None:
        super().__init__()
        self._settings, self._optimizer = network, optimizer
        self.network = Cylinder3D(**network)
        self.tested: dict[str, list[GroundScores]] = {"network": [], "geometric": []}
        """Each test scan's scores."""

    def training_step(self, batch: GroundBatch, *_: Any) -> Tensor:
        logits = self.network(batch.voxels)
        loss = segmentation_loss(logits, batch.voxels.voxel_of_point, batch.is_ground, batch.is_labelled)
        self.log("train/loss", loss, prog_bar=True)
        return loss

    def validation_step(self, scan: Labelled, *_: Any) -> None:
        points, classes = scan
        f1 = ground_scores(segment_ground(points, self.network.segment), classes).f1
        # F1 is undefined only where there is no ground and none was found.
        self.log("val/f1", float(np.nan_to_num(f1, nan=100)), prog_bar=True, batch_size=1, sync_dist=True)

    def test_step(self, scan: Labelled, *_: Any) -> None:
        points, classes = scan
        self.tested["network"].append(ground_scores(segment_ground(points, self.network.segment), classes))
        self.tested["geometric"].append(ground_scores(segment_ground(points), classes))

    def on_test_epoch_end(self) -> None:
        self.results.update({f"test/{name}": value for name, value in mean_scores(self.tested["network"]).items()})
        self.results["test/geometric_f1"] = mean_scores(self.tested["geometric"])["f1"]

    def configure_optimizers(self) -> Any:
        optimizer, steps = self._optimizer(self.parameters()), self.trainer.estimated_stepping_batches

        def warm_up_then_cosine(step: int) -> float:
            return min((step + 1) / (_WARM_UP_SHARE * steps), (1 + math.cos(math.pi * step / steps)) / 2)

        schedule = {"scheduler": LambdaLR(optimizer, warm_up_then_cosine), "interval": "step"}
        return {"optimizer": optimizer, "lr_scheduler": schedule}

    def export(self) -> StoredModel:
        return store_network(self._settings, self.network)

    def restore(self, stored: StoredModel) -> None:
        load_weights(self.network, stored)
