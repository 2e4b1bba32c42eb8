"""Labelled scans for the ground network: augmented wedges to train on, and whole scans to validate and test on."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from joblib import Parallel, delayed
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from datamodules.drive_splits import SPLITS, sequence_names
from datamodules.epochs import EpochData, check_counts
from deadreckon.cache import Cache, code_version, fingerprint_files
from deadreckon.errors import InputError
from deadreckon.lidar.ground.augmentation import Labelled, training_example
from deadreckon.lidar.ground.cylinder import Cylinder, Voxels
from deadreckon.lidar.ground.labelled import (
    SIMULATED_SEEDS,
    LabelledScan,
    semantic_kitti_scans,
    simulated_scan,
    simulated_spec,
)
from deadreckon.lidar.ground.labels import GROUND_CLASSES, UNLABELLED
from deadreckon.lidar.simulator import DriveSpec

log = logging.getLogger(__name__)
_ODOMETRY_TEST = {"09", "10"}


class GroundBatch(NamedTuple):
    voxels: Voxels
    is_ground: Tensor
    is_labelled: Tensor


class LabelledScans(EpochData):
    """`conf/data/labelled_scans.yaml` explains the settings."""

    def __init__(
        self,
        cache: Cache,
        root: str | None,
        train: Any,
        val: Any,
        test: Any,
        simulated: Mapping[str, Any],
        most_scans: Mapping[str, int | None],
        network: Mapping[str, Any],
        wedge_deg: float,
        batch_size: int,
        examples_per_epoch: int,
        workers: int | None,
        seed: int,
    ) -> None:
        super().__init__(batch_size, workers)
        check_counts(1, examples_per_epoch=examples_per_epoch)
        check_counts(1, **{f"most_scans.{split}": most for split, most in most_scans.items() if most is not None})
        if not 0 < wedge_deg <= 360:
            raise InputError(f"data.wedge_deg must be over 0 and at most 360; got {wedge_deg}")
        self._cache, self._wedge_deg, self._per_epoch, self._seed = cache, wedge_deg, examples_per_epoch, seed
        self._collate = partial(_collate, cylinder=Cylinder(**network["cylinder"]), depth=len(network["widths"]))
        self._files: dict[str, list[LabelledScan]] = {}
        self._specs: dict[str, list[DriveSpec]] = {}
        if root:
            scans = _semantic_kitti(Path(str(root)), dict(zip(SPLITS, (train, val, test), strict=True)))
            self._files = {split: _evenly(scans[split], most_scans.get(split)) for split in SPLITS}
        else:
            log.info("No data.root is set, so this runs on simulated scans.")
            self._specs = {split: _simulated(split, **simulated) for split in SPLITS}

    @property
    def label(self) -> str:
        return "simulated" if self._specs else "SemanticKITTI"

    def fingerprint(self) -> str:
        if self._specs:
            return code_version(simulated_scan.__module__)
        return fingerprint_files(chain(*self._files["train"], *self._files["val"]))

    def scans(self, split: str) -> list[LabelledScan]:
        if split not in self._files:
            specs = self._specs[split]
            parallel = Parallel(min(torch.get_num_threads(), 1 + len(specs) // 50), return_as="generator")
            made = parallel(delayed(simulated_scan)(spec, self._cache) for spec in specs)
            self._files[split] = list(tqdm(made, f"Simulating {split}", len(specs), unit="scan", disable=None))
        return self._files[split]

    def train_dataloader(self) -> DataLoader:
        return self.loader(_Examples(self.scans("train"), self._wedge_deg, self._seed), self._collate, self._per_epoch)

    def val_dataloader(self) -> DataLoader:
        return self._whole_scans("val")

    def test_dataloader(self) -> DataLoader:
        return self._whole_scans("test")

    def _whole_scans(self, split: str) -> DataLoader:
        """One at a time, as arrays: they go through `segment_ground` as a user's do."""
        return DataLoader(self.scans(split), batch_size=None, collate_fn=LabelledScan.read)  # type: ignore[arg-type]


class _Examples(Dataset[Labelled]):
    """Every index gives an example of its own."""

    def __init__(self, scans: Sequence[LabelledScan], wedge_deg: float, seed: int) -> None:
        self._scans, self._wedge_deg, self._seed = scans, wedge_deg, seed

    def __getitem__(self, index: int) -> Labelled:
        rng = np.random.default_rng([self._seed, index])
        scan = self._scans[int(rng.integers(len(self._scans)))]
        points, classes = scan.read()
        if not len(points):
            raise InputError(f"{scan.scan_path}: it has no points to train on")
        return training_example(points, classes, self._wedge_deg, rng)


def _collate(examples: Sequence[Labelled], cylinder: Cylinder, depth: int) -> GroundBatch:
    # Vegetation and outliers are left out of scores, but are trained on: nobody wants a hedge called ground.
    scans, scans_classes = zip(*examples, strict=True)
    classes = np.concatenate(scans_classes)
    masks = np.isin(classes, GROUND_CLASSES), classes != UNLABELLED
    return GroundBatch(cylinder.partition(scans, depth), *map(torch.from_numpy, masks))


def _semantic_kitti(root: Path, sequences: Mapping[str, Any]) -> dict[str, list[LabelledScan]]:
    names = {split: sequence_names(split, sequences[split]) for split in SPLITS}
    for split in ("train", "val"):
        if reserved := _ODOMETRY_TEST.intersection(names[split]):
            raise InputError(f"data.{split} has {' and '.join(sorted(reserved))}: 09 and 10 are the odometry's test")
    if shared := set(names["train"]).intersection(names["val"] + names["test"]):
        raise InputError(f"data.train has {', '.join(sorted(shared))}, which data.val or data.test has too")
    if shared := set(names["val"]).intersection(names["test"]):
        raise InputError(f"data.val has {', '.join(sorted(shared))}, which data.test has too: it picks the checkpoint")
    return {split: [scan for name in names[split] for scan in semantic_kitti_scans(root, name)] for split in SPLITS}


def _evenly(scans: list[LabelledScan], most: int | None) -> list[LabelledScan]:
    count = min(most or len(scans), len(scans))
    return [scans[number * len(scans) // count] for number in range(count)]


def _simulated(
    split: str, scans: Mapping[str, int], beams: Sequence[int], train_columns: int | None
) -> list[DriveSpec]:
    check_counts(1, **{f"simulated.scans.{split}": scans[split]})
    seeds = SIMULATED_SEEDS[split]
    if scans[split] > len(seeds):
        raise InputError(f"data.simulated.scans.{split} may be {len(seeds):,} at most")
    columns = train_columns if split == "train" else None
    return [simulated_spec(seed, beams[seed % len(beams)], columns) for seed in seeds[: scans[split]]]
