"""Rigid motions as (…, 4, 4) arrays. A trajectory is (N, 4, 4): each scan's `first_from_scan`."""

import numpy as np


def make_poses(rotations: np.ndarray, translations: np.ndarray) -> np.ndarray:
    """(…, 4, 4) from (…, 3, 3) and (…, 3)."""
    poses = np.zeros((*np.shape(rotations)[:-2], 4, 4))
    poses[..., :3, :3] = rotations
    poses[..., :3, 3] = translations
    poses[..., 3, 3] = 1.0
    return poses


def inverse(poses: np.ndarray) -> np.ndarray:
    # Not the transpose: rotations read from text are orthogonal only to the digits that were written.
    return np.linalg.inv(poses)


def relative_to_first(poses: np.ndarray) -> np.ndarray:
    return inverse(poses[0]) @ poses


def relative_motions(poses: np.ndarray, stride: int = 1) -> np.ndarray:
    """(N − stride, 4, 4) `earlier_from_later`: the sensor's motion, in its own frame."""
    return inverse(poses[:-stride]) @ poses[stride:]


def accumulate(motions: np.ndarray) -> np.ndarray:
    """The (N + 1, 4, 4) trajectory that starts at the identity and makes these N `earlier_from_later` motions."""
    poses = np.tile(np.eye(4), (len(motions) + 1, 1, 1))
    for index, motion in enumerate(motions):
        poses[index + 1] = poses[index] @ motion
    return poses


def change_frame(poses: np.ndarray, new_from_old: np.ndarray) -> np.ndarray:
    """The same motions as another sensor on the same vehicle makes them, such as the camera for the LiDAR."""
    return new_from_old @ poses @ inverse(new_from_old)


def transform_points(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, 3) from one pose and (N, 3+) points."""
    return points[:, :3] @ pose[:3, :3].T + pose[:3, 3]


def path_distances(poses: np.ndarray) -> np.ndarray:
    """(N,) distance travelled up to each pose."""
    steps = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    return np.concatenate([[0.0], np.cumsum(steps)])


def rotation_angles(poses: np.ndarray) -> np.ndarray:
    """(…,) radians. Accurate near zero, where the arc cosine of the trace is not."""
    twice_sines = np.sqrt(sum(np.square(poses[..., i, j] - poses[..., j, i]) for i, j in ((0, 1), (0, 2), (1, 2))))
    return np.arctan2(twice_sines, poses[..., 0, 0] + poses[..., 1, 1] + poses[..., 2, 2] - 1)


def best_rotation(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The (3, 3) rotation that takes (N, 3) vectors closest to their targets, in least squares."""
    left, _, right = np.linalg.svd(target.T @ source)
    return left @ np.diag([1.0, 1.0, np.sign(np.linalg.det(left @ right))]) @ right


def align(estimate: np.ndarray, truth: np.ndarray, with_scale: bool = False) -> np.ndarray:
    """The estimate, moved (and scaled) so that its positions fit the truth's best: Umeyama's method."""
    source_centre, target_centre = estimate[:, :3, 3].mean(axis=0), truth[:, :3, 3].mean(axis=0)
    source, target = estimate[:, :3, 3] - source_centre, truth[:, :3, 3] - target_centre
    rotation = best_rotation(source, target)
    turned = source @ rotation.T
    scale = np.vdot(turned, target) / np.vdot(source, source) if with_scale and source.any() else 1.0
    return make_poses(rotation @ estimate[:, :3, :3], scale * turned + target_centre)
