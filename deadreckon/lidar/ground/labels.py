"""SemanticKITTI's labels, and a segmentation's score against them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from deadreckon.errors import InputError

GROUND_CLASSES = (40, 44, 48, 49, 60, 72)
"""Road, parking, sidewalk, other ground, lane marking and terrain."""
IGNORED_CLASSES = (0, 1, 70)
"""Unlabelled, outlier, and vegetation, which holds both lawns and trees."""
_HIGHEST_CLASS = 259


class GroundScores(NamedTuple):
    """Percentages; NaN where there is nothing to divide by."""

    precision: float
    recall: float
    f1: float


def read_labels(path: Path, scan_path: Path, point_count: int) -> np.ndarray:
    """The (N,) classes in a `.label` file, which must be that of the scan."""
    if (size := path.stat().st_size) != 4 * point_count:
        raise InputError(
            f"{path} does not match {scan_path}: it has {size / 4:,.10g} labels for {point_count:,} points"
        )
    classes = (np.fromfile(path, "<u4") & 0xFFFF).astype(np.uint16)  # The high half numbers the instances.
    if classes.max(initial=0) > _HIGHEST_CLASS:
        raise InputError(f"{path} is not the labels of {scan_path}: SemanticKITTI has no class {classes.max()}")
    return classes


def ground_scores(is_ground: np.ndarray, classes: np.ndarray) -> GroundScores:
    truth = np.isin(classes, GROUND_CLASSES)
    found = is_ground & ~np.isin(classes, IGNORED_CLASSES)
    totals = (found.sum(), truth.sum(), (found.sum() + truth.sum()) / 2)
    return GroundScores(*(float(100 * (found & truth).sum() / total) if total else np.nan for total in totals))
