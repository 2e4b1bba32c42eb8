"""SemanticKITTI's labels, and a segmentation's score against them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deadreckon.errors import InputError

UNLABELLED, OUTLIER, ROAD, VEGETATION, TERRAIN = 0, 1, 40, 70, 72
GROUND_CLASSES = (ROAD, 44, 48, 49, 60, TERRAIN)
"""Road, parking, sidewalk, other ground, lane marking and terrain."""
IGNORED_CLASSES = (UNLABELLED, OUTLIER, VEGETATION)
"""Left out of scores. Vegetation holds both low plants and trees."""
_HIGHEST_CLASS = 259


class GroundScores(NamedTuple):
    """Percentages; NaN where there is nothing to divide by."""

    precision: float
    recall: float
    f1: float


def check_label_count(path: Path, scan_path: Path, point_count: int) -> None:
    if not path.is_file():
        raise InputError(f"{scan_path} has no labels: there is no {path}")
    if (size := path.stat().st_size) != 4 * point_count:
        raise InputError(
            f"{path} does not match {scan_path}: it has {size / 4:,.10g} labels for {point_count:,} points"
        )


def read_labels(path: Path, scan_path: Path, point_count: int) -> np.ndarray:
    """The (N,) classes in a `.label` file, which must be that of the scan."""
    check_label_count(path, scan_path, point_count)
    classes = (np.fromfile(path, "<u4") & 0xFFFF).astype(np.uint16)  # The high half numbers the instances.
    if classes.max(initial=0) > _HIGHEST_CLASS:
        raise InputError(f"{path} is not the labels of {scan_path}: SemanticKITTI has no class {classes.max()}")
    return classes


def ground_scores(is_ground: np.ndarray, classes: np.ndarray) -> GroundScores:
    truth = np.isin(classes, GROUND_CLASSES)
    found = is_ground & ~np.isin(classes, IGNORED_CLASSES)
    totals = (found.sum(), truth.sum(), (found.sum() + truth.sum()) / 2)
    return GroundScores(*(float(100 * (found & truth).sum() / total) if total else np.nan for total in totals))


def mean_scores(scores: Sequence[GroundScores]) -> dict[str, float | None]:
    """Each score's mean over the scans for which it is defined; None if there are none."""
    means = np.ma.masked_invalid(scores).mean(axis=0).tolist()
    return dict(zip(GroundScores._fields, means, strict=True))
