"""Scans with a class for every point: SemanticKITTI's, or simulated ones kept in the same two files."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deadreckon.cache import Cache
from deadreckon.errors import InputError
from deadreckon.lidar.ground.labels import check_label_count, read_labels
from deadreckon.lidar.scans import read_scan
from deadreckon.lidar.scans.kitti import KittiSequence
from deadreckon.lidar.sensors import correct_and_index
from deadreckon.lidar.simulator import SCENES, Drive, DriveSpec

SIMULATED_SEEDS = {"train": range(7_000), "val": range(7_000, 9_000), "test": range(9_000, 20_000)}
_POINT_BYTES = 16


class LabelledScan(NamedTuple):
    scan_path: Path
    labels_path: Path

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The (N, 3) finite points and their (N,) classes."""
        points = read_scan(self.scan_path).points
        returns, rows = correct_and_index(points, None)
        return returns, read_labels(self.labels_path, self.scan_path, len(points))[rows]


def semantic_kitti_scans(root: Path, sequence: str) -> list[LabelledScan]:
    """Every scan is checked against the size of its labels now, and not hours into a training."""
    kitti = KittiSequence(root, sequence)
    if not (folder := kitti.folder / "labels").is_dir():
        raise InputError(f"sequence {sequence} lacks {folder}, which comes in data_odometry_labels.zip for 00 to 10")
    scans = [LabelledScan(path, folder / f"{path.stem}.label") for path in kitti.scan_files]
    for scan_path, labels_path in scans:
        check_label_count(labels_path, scan_path, scan_path.stat().st_size // _POINT_BYTES)
    return scans


def simulated_spec(seed: int, beams: int, columns: int | None = None) -> DriveSpec:
    """One scan of a place of its own. Half are of towns, where the ground is the most cluttered."""
    return DriveSpec(seed, ("town", *SCENES)[seed % 4], beams, scans=1, columns=columns)


def simulated_scan(spec: DriveSpec, cache: Cache) -> LabelledScan:
    def files(folder: Path) -> LabelledScan:
        return LabelledScan(folder / "scan.bin", folder / "scan.label")

    def build(folder: Path) -> None:
        points, _, classes = Drive(spec).scan(0)
        points.tofile(files(folder).scan_path)
        classes.astype("<u4").tofile(files(folder).labels_path)

    return files(cache.entry("labelled_scans", asdict(spec), [Drive.__module__], build))
