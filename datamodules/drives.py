"""LiDAR drives: pairs of prepared scans to train and validate on, and whole drives to test on."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from joblib import Parallel, delayed
from pytorch_lightning import Trainer
from torch.utils.data import DataLoader
from tqdm import tqdm

from datamodules.drive_splits import SPLITS, is_kitti_root, kitti_splits, own_scans_splits, simulated_splits
from datamodules.scan_pairs import EpochRanges, ScanPairs, collate_pairs
from datamodules.source import DataSource
from deadreckon.cache import Cache, digest
from deadreckon.errors import InputError
from deadreckon.lidar.network.augmentation import Augmentation
from deadreckon.lidar.network.prepared import PreparedDrive
from deadreckon.lidar.network.sampling import Sampling

log = logging.getLogger(__name__)


class Drives(DataSource):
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
        super().__init__()
        gaps = gaps if isinstance(gaps, Sequence) else [gaps]
        _check_counts(1, batch_size=batch_size, gaps=min(gaps, default=0))
        _check_counts(1, pairs_per_epoch=1 if pairs_per_epoch is None else pairs_per_epoch)
        _check_counts(0, workers=workers or 0)
        self.is_simulated = not root
        if not root:
            log.info("No data.root or KITTI_ROOT is set, so this runs on simulated drives.")
            splits = simulated_splits(**simulated)
        elif is_kitti_root(path := Path(str(root)).expanduser()):
            splits = kitti_splits(path, dict(zip(SPLITS, (train, val, test), strict=True)), allow_overlap)
        else:
            splits = own_scans_splits(path, topic, sensor)
        self._label, self.drives = splits.label, splits.drives
        if root:
            log.info("Data: %s. Sensor preset: %s.", self._label, self.drives["test"][0].sensor or "none")
        self.sampling, self.batch_size = Sampling(**sampling or {}), batch_size
        self._cache, self._augmentation, self._gaps, self._seed = cache, Augmentation(**augmentation), gaps, seed
        self._pairs_per_epoch, self._workers, self._first_epoch = pairs_per_epoch, workers, 0

    @property
    def label(self) -> str:
        return self._label

    def fingerprint(self) -> str:
        drives = [drive.identity() for split in ("train", "val") for drive in self.drives[split]]
        return digest([drives, self.sampling.identity()])

    def pairs_per_epoch(self) -> int:
        return self._pairs_per_epoch or sum(drive.length - 1 for drive in self.drives["train"])

    def state_dict(self) -> dict[str, Any]:
        return {"epoch": self._fitter.current_epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        # On resuming, Lightning starts the loader before it tells the sampler the epoch.
        self._first_epoch = state["epoch"] + 1

    def share_of_batch(self) -> int:
        """`batch_size` is for all processes together, so that the recipe stays the same on any number of them."""
        share, left_over = divmod(self.batch_size, self._fitter.world_size)
        if left_over:
            raise InputError(f"{self._fitter.world_size} devices cannot share data.batch_size={self.batch_size} evenly")
        return share

    def train_dataloader(self) -> DataLoader:
        pairs = ScanPairs(self._prepared("train"), self._gaps, self._augmentation, self._seed)
        place = self._fitter.world_size, self._fitter.global_rank
        return self._loader(pairs, EpochRanges(self.pairs_per_epoch(), self._first_epoch, *place))

    def val_dataloader(self) -> DataLoader:
        return self._loader(ScanPairs(self._prepared("val")))

    def test_dataloader(self) -> DataLoader:
        """The numbers of the test drives, whose scans go through `Odometry` as a user's do."""
        return DataLoader(range(len(self.drives["test"])), batch_size=None)  # type: ignore[arg-type]

    @property
    def _fitter(self) -> Trainer:
        assert self.trainer is not None
        return self.trainer

    def _prepared(self, split: str) -> list[PreparedDrive]:
        drives = self.drives[split]
        parallel = Parallel(min(torch.get_num_threads(), len(drives)), return_as="generator")
        folders = parallel(delayed(drive.prepared)(self.sampling, self._cache) for drive in drives)
        return [
            PreparedDrive(folder)
            for folder in tqdm(folders, f"Preparing {split}", len(drives), unit="drive", disable=None)
        ]

    def _loader(self, pairs: ScanPairs, sampler: EpochRanges | None = None) -> DataLoader:
        on_gpu = self._fitter.strategy.root_device.type == "cuda"
        workers = min(8, torch.get_num_threads() - 1) * on_gpu if self._workers is None else self._workers
        collate = partial(collate_pairs, points=self.sampling.points)
        return DataLoader(
            pairs,
            self.share_of_batch(),
            sampler=sampler,
            collate_fn=collate,
            num_workers=workers,
            pin_memory=on_gpu,
            persistent_workers=workers > 0,
        )


def _check_counts(least: int, **counts: Any) -> None:
    for name, count in counts.items():
        if not isinstance(count, int) or count < least:
            raise InputError(f"data.{name} must be a whole number, {least} or more; got {count}")
