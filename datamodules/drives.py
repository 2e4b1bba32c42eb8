"""LiDAR drives: pairs of prepared scans to train and validate on, and whole drives to test on."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from joblib import Parallel, delayed
from torch.utils.data import DataLoader
from tqdm import tqdm

from datamodules.drive_splits import SPLITS, is_kitti_root, kitti_splits, own_scans_splits, simulated_splits
from datamodules.epochs import EpochData, check_counts
from datamodules.scan_pairs import ScanPairs, collate_pairs
from deadreckon.cache import Cache, digest
from deadreckon.errors import InputError
from deadreckon.lidar.network.augmentation import Augmentation
from deadreckon.lidar.network.prepared import PreparedDrive
from deadreckon.lidar.network.sampling import Sampling

log = logging.getLogger(__name__)


class Drives(EpochData):
    """`conf/data/drives.yaml` explains the settings."""

    def __init__(
        self,
        cache: Cache,
        root: str | None,
        train: Any,
        val: Any,
        test: Any,
        allow_overlap: bool,
        topic: str | None,
        sensor: str | None,
        simulated: Mapping[str, Any],
        sampling: Mapping[str, Any] | None,
        augmentation: Mapping[str, Any],
        gaps: Sequence[int],
        batch_size: int,
        pairs_per_epoch: int | None,
        workers: int | None,
        seed: int,
    ) -> None:
        super().__init__(batch_size, workers)
        gaps = gaps if isinstance(gaps, Sequence) else [gaps]
        check_counts(1, gaps=min(gaps, default=0))
        check_counts(1, pairs_per_epoch=1 if pairs_per_epoch is None else pairs_per_epoch)
        self.is_simulated = not root
        path = Path(str(root)).expanduser()
        if (topic or sensor) and (not root or is_kitti_root(path)):
            raise InputError("data.topic and data.sensor are for your own scans, not for KITTI or simulated drives")
        if not root:
            log.info("No data.root or KITTI_ROOT is set, so this runs on simulated drives.")
            splits = simulated_splits(**simulated)
        elif is_kitti_root(path):
            splits = kitti_splits(path, dict(zip(SPLITS, (train, val, test), strict=True)), allow_overlap)
        else:
            splits = own_scans_splits(path, topic, sensor)
        self._label, self.drives = splits.label, splits.drives
        if root:
            log.info("Data: %s. Sensor preset: %s.", self._label, self.drives["test"][0].sensor or "none")
        self.sampling = Sampling(**sampling or {})
        self._cache, self._augmentation, self._gaps, self._seed = cache, Augmentation(**augmentation), gaps, seed
        self._pairs_per_epoch, self._collate = pairs_per_epoch, partial(collate_pairs, points=self.sampling.points)

    @property
    def label(self) -> str:
        return self._label

    def fingerprint(self) -> str:
        drives = [drive.identity() for split in ("train", "val") for drive in self.drives[split]]
        return digest([drives, self.sampling.identity()])

    def pairs_per_epoch(self) -> int:
        return self._pairs_per_epoch or sum(drive.length - 1 for drive in self.drives["train"])

    def train_dataloader(self) -> DataLoader:
        pairs = ScanPairs(self._prepared("train"), self._gaps, self._augmentation, self._seed)
        return self.loader(pairs, self._collate, self.pairs_per_epoch())

    def val_dataloader(self) -> DataLoader:
        return self.loader(ScanPairs(self._prepared("val")), self._collate)

    def test_dataloader(self) -> DataLoader:
        """The numbers of the test drives, whose scans go through `Odometry` as a user's do."""
        return DataLoader(range(len(self.drives["test"])), batch_size=None)  # type: ignore[arg-type]

    def _prepared(self, split: str) -> list[PreparedDrive]:
        drives = self.drives[split]
        parallel = Parallel(min(torch.get_num_threads(), len(drives)), return_as="generator")
        folders = parallel(delayed(drive.prepared)(self.sampling, self._cache) for drive in drives)
        return [
            PreparedDrive(folder)
            for folder in tqdm(folders, f"Preparing {split}", len(drives), unit="drive", disable=None)
        ]
