"""Testing an odometry method on whole drives, and the methods that do not learn."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from tqdm import tqdm

from deadreckon.lidar.drift import Drive, drift_scores
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.posed_drives import PosedDrive
from deadreckon.lidar.registration.methods import CLASSIC_KIND
from deadreckon.lidar.registration.pairwise import PairMatcher
from deadreckon.model_folder import StoredModel
from lightning_modules.method import Method


class OdometryMethod(Method):
    def __init__(self) -> None:
        super().__init__()
        self.tested: dict[str, Drive] = {}

    @abstractmethod
    def matcher(self) -> str | PairMatcher:
        """What `Odometry` takes as its method."""

    def test_step(self, number: int, *_: Any) -> None:
        drive: PosedDrive = self.trainer.datamodule.drives["test"][number]  # type: ignore[attr-defined]
        odometry = Odometry(self.matcher(), drive.sensor)
        steps = [
            (odometry.step(scan.points, scan.time, scan.point_times), scan.time, odometry.status)
            for scan in tqdm(drive.scans(), drive.name, drive.length, leave=False, unit="scan", disable=None)
        ]
        poses, times, statuses = zip(*steps, strict=True)
        self.tested[drive.name] = Drive(
            np.array(poses), drive.poses(), None if None in times else np.array(times), statuses
        )

    def on_test_epoch_end(self) -> None:
        groups = {"test": list(self.tested.values())} | {f"test/{name}": [drive] for name, drive in self.tested.items()}
        for prefix, drives in groups.items():
            self.results.update({f"{prefix}/{key}": value for key, value in drift_scores(*drives).items()})


class ClassicOdometry(OdometryMethod):
    learns: ClassVar[bool] = False

    def __init__(self, method: str) -> None:
        super().__init__()
        self._method = method

    def matcher(self) -> str:
        return self._method

    def export(self) -> StoredModel:
        return StoredModel(CLASSIC_KIND, {"method": self._method})
