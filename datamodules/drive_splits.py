"""Which drives train, validate and test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.posed_drives import EstimatedDrive, KittiDrive, PosedDrive, SimulatedDrive
from deadreckon.lidar.scans import open_scans
from deadreckon.lidar.simulator import SCENES, DriveSpec

SPLITS = ("train", "val", "test")
_FIRST_SEEDS = {"train": 100_000, "val": 7_000, "test": 8_000}
_MOST_HELD_OUT_DRIVES = 1_000
_OWN_SCANS_ENDS = (0, 0.7, 0.8, 1)
_FEWEST_OWN_SCANS = 40


@dataclass(frozen=True)
class Splits:
    label: str
    drives: Mapping[str, Sequence[PosedDrive]]


def simulated_splits(
    drives: Mapping[str, int], scans: Mapping[str, int], beams: Sequence[int], traffic: Sequence[float]
) -> Splits:
    """Each drive draws its beams and traffic from those given. No two share a seed, so none share a scene."""
    if not all(1 <= drives[split] <= (np.inf if split == "train" else _MOST_HELD_OUT_DRIVES) for split in SPLITS):
        raise InputError(
            f"data.simulated.drives must be 1 or more, and {_MOST_HELD_OUT_DRIVES} at most for val and test"
        )

    def drive(split: str, number: int) -> SimulatedDrive:
        seed = _FIRST_SEEDS[split] + number
        beam, density = np.random.default_rng(seed).integers([len(beams), len(traffic)])
        return SimulatedDrive(
            DriveSpec(seed, SCENES[number % len(SCENES)], beams[beam], scans[split], traffic[density])
        )

    return Splits("simulated", {split: [drive(split, n) for n in range(drives[split])] for split in SPLITS})


def is_kitti_root(root: Path) -> bool:
    return any((root / name).is_dir() for name in ("sequences", "poses", "dataset/sequences", "dataset/poses"))


def kitti_splits(root: Path, sequences: Mapping[str, Any], allow_overlap: bool) -> Splits:
    names = {split: sequence_names(split, sequences[split]) for split in SPLITS}
    overlaps = [
        f"data.{a} and data.{b} share {', '.join(sorted(shared))}"
        for a, b in combinations(SPLITS, 2)
        if (shared := set(names[a]) & set(names[b]))
    ]
    if overlaps and not allow_overlap:
        raise InputError(
            f"{'; '.join(overlaps)}. That flatters the results: data.allow_overlap=true allows and labels it"
        )
    drives = {split: [KittiDrive(root, name) for name in names[split]] for split in SPLITS}
    return Splits("KITTI, overlapping splits" if overlaps else "KITTI", drives)


def sequence_names(split: str, numbers: Any) -> list[str]:
    names = [str(number).zfill(2) for number in (numbers if isinstance(numbers, list) else [numbers])]
    if not names or not all(map(str.isdecimal, names)) or len(set(names)) < len(names):
        raise InputError(f"data.{split} must list sequences, each once, such as [9,10]; got {numbers}")
    return names


def own_scans_splits(root: Path, topic: str | None, sensor: str | None) -> Splits:
    """The recording's first 70% trains, the next 10% validates and the last 20% tests."""
    try:
        source = open_scans(root, topic)
    except InputError as error:
        raise InputError(
            f"data.root is neither KITTI odometry, with its sequences/, nor a recording. {error}"
        ) from error
    if source.truth is not None:
        raise InputError(f"data.root={root} lies inside KITTI odometry; give its root, {source.path.parents[1]}")
    if len(source) < _FEWEST_OWN_SCANS:
        raise InputError(f"{root}: training needs {_FEWEST_OWN_SCANS} scans or more, and it holds {len(source)}")
    stretches = [range(*ends) for ends in pairwise(round(end * len(source)) for end in _OWN_SCANS_ENDS)]
    drives = {
        split: [EstimatedDrive(f"scans-{stretch.start}-{stretch[-1]}", root, topic, sensor or source.sensor, stretch)]
        for split, stretch in zip(SPLITS, stretches, strict=True)
    }
    return Splits(f"{root.resolve().name}, against poses estimated by map", drives)
