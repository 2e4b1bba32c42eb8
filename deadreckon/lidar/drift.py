"""The one scorer of trajectories: the KITTI metric, short drift and the absolute error."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.poses import inverse, path_distances, rotation_angles

DEFAULT_PERIOD_S = 0.1


class Drive(NamedTuple):
    """An estimated trajectory and what is known beside it, each with one entry a pose."""

    estimate: np.ndarray
    """(N, 4, 4)"""
    truth: np.ndarray | None = None
    """(N, 4, 4), for the same sensor and in the same world."""
    times: np.ndarray | None = None
    """(N,) seconds, used for speeds alone. Without them, 10 Hz."""
    statuses: Sequence[str] | None = None
    frames: np.ndarray | None = None
    """(N,) increasing frame numbers, where they are not 0, 1, 2…"""


class Metric(NamedTuple):
    lengths_m: tuple[int, ...]
    start_every: int


KITTI = Metric(lengths_m=(100, 200, 300, 400, 500, 600, 700, 800), start_every=10)
SHORT = Metric(lengths_m=(20, 40, 60, 80, 100), start_every=1)

SEGMENT = np.dtype([(name, float) for name in ("length_m", "speed_m_s", "translation", "rotation")])
"""One stretch of a drive. Its errors are in % and deg/100 m."""


def drift_scores(*drives: Drive | tuple[np.ndarray, np.ndarray]) -> dict[str, float | None]:
    """`t_rel`, `r_rel`, `t_short`, `r_short` and `ate` of drives or (estimate, truth) pairs, pooled.

    A drift is None if no drive is as long as its shortest segment. Nothing is aligned or scaled.
    """
    pooled = [Drive(*drive) for drive in drives]
    scores: dict[str, float | None] = {}
    for suffix, metric in (("rel", KITTI), ("short", SHORT)):
        segments = segment_errors(pooled, metric)
        scores[f"t_{suffix}"] = float(segments["translation"].mean()) if len(segments) else None
        scores[f"r_{suffix}"] = float(segments["rotation"].mean()) if len(segments) else None
    offsets = np.concatenate([drive.estimate[:, :3, 3] - _truth_of(drive)[:, :3, 3] for drive in pooled])
    scores["ate"] = float(np.sqrt(np.square(offsets).sum(axis=1).mean()))
    return scores


def describe_scores(scores: Mapping[str, float | None]) -> str:
    """`drift_scores` as lines of text."""
    lines = []
    for title, suffix, metric in (("KITTI metric", "rel", KITTI), ("short drift", "short", SHORT)):
        translation, rotation = scores[f"t_{suffix}"], scores[f"r_{suffix}"]
        if translation is None:
            lines.append(f"{title:16}none: the drive is under {metric.lengths_m[0]} m")
        else:
            lines.append(f"{title:16}{translation:.4f} %, {rotation:.4f} deg/100 m")
    return "\n".join([*lines, f"absolute error  {scores['ate']:.3f} m"])


def segment_errors(drives: Iterable[Drive], metric: Metric) -> np.ndarray:
    """(S,) `SEGMENT`s of all the drives."""
    return np.concatenate([_segments(drive, metric) for drive in drives])


def _segments(drive: Drive, metric: Metric) -> np.ndarray:
    estimate, truth = drive.estimate, _truth_of(drive)
    frames = np.arange(len(truth)) if drive.frames is None else drive.frames
    times = frames * DEFAULT_PERIOD_S if drive.times is None else np.asarray(drive.times)
    distances = path_distances(truth)

    # A segment starts at each tenth frame, say, or at the next one that the estimate has.
    starts = np.flatnonzero(np.diff(frames // metric.start_every, prepend=(frames[0] - 1) // metric.start_every))
    first, lengths = (grid.ravel() for grid in np.meshgrid(starts, metric.lengths_m))
    last = np.searchsorted(distances, distances[first] + lengths, side="right")
    first, last, lengths = (values[last < len(truth)] for values in (first, last, lengths))

    errors = inverse(estimate)[last] @ (estimate @ inverse(truth))[first] @ truth[last]
    segments = np.empty(len(lengths), SEGMENT)
    segments["length_m"] = lengths
    segments["speed_m_s"] = (distances[last] - distances[first]) / (times[last] - times[first])
    segments["translation"] = 100 * np.linalg.norm(errors[:, :3, 3], axis=1) / lengths
    segments["rotation"] = 100 * np.degrees(rotation_angles(errors)) / lengths
    return segments


def _truth_of(drive: Drive) -> np.ndarray:
    true_count = 0 if drive.truth is None else len(drive.truth)
    if drive.truth is None or true_count != len(drive.estimate) or not true_count:
        raise InputError(f"cannot score {len(drive.estimate)} estimated poses against {true_count} true ones")
    return drive.truth
