"""Bringing two pose files together so that they can be scored: the same moments, sensor and world."""

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.drift import Drive
from deadreckon.lidar.pose_files import PoseFile
from deadreckon.lidar.poses import align, best_rotation, change_frame, inverse, path_distances, relative_motions

ALIGNMENTS = ("none", "se3", "sim3")
MAX_TIME_DIFFERENCE_S = 0.01


def compare(
    estimate: PoseFile,
    truth: PoseFile,
    camera_from_lidar: np.ndarray | None = None,
    alignment: str = "none",
    max_time_difference_s: float = MAX_TIME_DIFFERENCE_S,
) -> tuple[Drive, list[str]]:
    """The poses that the two have in common, and notes on what was done to pair them."""
    if alignment not in ALIGNMENTS:
        raise InputError(f"unknown alignment {alignment!r}: choose from {', '.join(ALIGNMENTS)}")
    ours, theirs, frames = _pair(estimate, truth, max_time_difference_s)
    if len(ours) < 2:
        raise InputError(f"{estimate.path} and {truth.path} have {len(ours)} poses in common, too few to score")
    notes = []
    if len(ours) < max(len(estimate.poses), len(truth.poses)):
        notes.append(f"scored {len(ours):,} poses, of {len(estimate.poses):,} estimated and {len(truth.poses):,} true")

    true_poses = truth.poses[theirs]
    for note, poses in _candidate_frames(estimate.poses[ours], camera_from_lidar):
        if not _axes_differ(poses, true_poses):
            notes += [note] if note else []
            break
    else:
        advice = (
            "If one is in the LiDAR's frame and the other in the camera's, give --calib with the sequence's calib.txt"
            if camera_from_lidar is None
            else "The transform given by --calib does not take either frame to the other"
        )
        raise InputError(f"{estimate.path} and {truth.path} travel along different axes of their frames. {advice}")

    if alignment == "none":  # Odometry knows no world but its first pose. Drift is the same wherever that lies.
        poses = true_poses[0] @ inverse(poses[0]) @ poses
    else:
        poses = align(poses, true_poses, with_scale=alignment == "sim3")
    return Drive(poses, true_poses, frames=frames), notes


def _pair(estimate: PoseFile, truth: PoseFile, max_time_difference_s: float) -> tuple[np.ndarray, ...]:
    """The rows of each that belong together, and their frame numbers."""
    if estimate.times is not None and truth.times is not None:
        ours, theirs, could_pair = _pair_times(estimate.times, truth.times, max_time_difference_s)
        # A few chance hits between two clocks that run apart would give a wrong score.
        if not len(ours) or 2 * len(ours) < could_pair:
            raise InputError(
                f"only {len(ours):,} times of {estimate.path} ({estimate.times[0]:.3f} to {estimate.times[-1]:.3f} s) "
                f"are within {max_time_difference_s:g} s of one in {truth.path} ({truth.times[0]:.3f} to "
                f"{truth.times[-1]:.3f} s); if they share a clock, raise --max-time-difference"
            )
        return ours, theirs, np.arange(len(ours))

    files = (estimate, truth)
    if any(file.times is not None for file in files) or all(file.frames is None for file in files):
        if len(estimate.poses) != len(truth.poses):
            raise InputError(
                f"{estimate.path} has {len(estimate.poses):,} poses and {truth.path} has {len(truth.poses):,}, and "
                "nothing tells which belong together: number the rows (13 columns), or give both times (TUM)"
            )
        return (np.arange(len(truth.poses)),) * 3

    for numbered, plain in (files, files[::-1]):
        if numbered.frames is not None and plain.frames is None:
            first, last = numbered.frames[[0, -1]]
            if first < 0 or last >= len(plain.poses):
                raise InputError(
                    f"{numbered.path} has frames {first} to {last}, but {plain.path} only 0 to {len(plain.poses) - 1}"
                )
    our_frames, their_frames = (np.arange(len(file.poses)) if file.frames is None else file.frames for file in files)
    frames, ours, theirs = np.intersect1d(our_frames, their_frames, return_indices=True)
    return ours, theirs, frames


def _pair_times(ours: np.ndarray, theirs: np.ndarray, tolerance_s: float) -> tuple[np.ndarray, np.ndarray, int]:
    """The rows that are each other's nearest in time, and how many pairs there could be where the two overlap."""
    partners = _nearest(ours, theirs)
    is_mutual = _nearest(theirs, ours)[partners] == np.arange(len(ours))
    rows = np.flatnonzero(is_mutual & (np.abs(theirs[partners] - ours) <= tolerance_s))
    return rows, partners[rows], int(is_mutual.sum())


def _nearest(times: np.ndarray, among: np.ndarray) -> np.ndarray:
    return np.searchsorted((among[1:] + among[:-1]) / 2, times)


def _candidate_frames(poses: np.ndarray, camera_from_lidar: np.ndarray | None) -> list[tuple[str, np.ndarray]]:
    if camera_from_lidar is None:
        return [("", poses)]
    return [
        ("", change_frame(poses, camera_from_lidar)),
        ("took the estimate from the camera's frame to the LiDAR's", change_frame(poses, inverse(camera_from_lidar))),
        ("left the calibration unused, as both are in one frame already", poses),
    ]


def _axes_differ(estimate: np.ndarray, truth: np.ndarray) -> bool:
    """Whether the motions, each seen from its own sensor, agree only after one large, fixed turn.

    A poor estimate does not qualify: no fixed turn makes it agree.
    """
    stride = min(10, len(truth) - 1)
    ours, theirs = (relative_motions(poses, stride)[:, :3, 3] for poses in (estimate, truth))
    perfect = np.linalg.norm(ours) * np.linalg.norm(theirs)
    as_given, turned = np.vdot(ours, theirs), np.vdot(ours @ best_rotation(ours, theirs).T, theirs)
    return bool(path_distances(truth)[-1] > 1.0 and turned > 0.7 * perfect and as_given < 0.8 * turned)
