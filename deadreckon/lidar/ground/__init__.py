"""Which points of a scan are ground."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from deadreckon.cache import digest
from deadreckon.errors import InputError, MissingDependencyError, install_advice
from deadreckon.lidar.ground.geometric import geometric_ground
from deadreckon.lidar.sensors import correct_and_index
from deadreckon.model_folder import SHIPPED, load_model

KIND = "ground-network"
Segmenter = Callable[[np.ndarray], np.ndarray]
"""Finite (N, 3) float32 points → (N,) bool."""


def segment_ground(points: np.ndarray, method: str | Path | Segmenter = "geometric") -> np.ndarray:
    """(N, 3+) metres in the sensor's frame, z up → (N,) bool, in the order given.

    `method` is `geometric`, `network` for the shipped Cylinder3D, or the folder of a `ground_seg` run.
    NaN, infinite and (0, 0, 0) points are not ground.
    """
    segmenter = method if callable(method) else _segmenter(method)
    returns, rows = correct_and_index(points, None)
    if len(rows) == len(points):
        return segmenter(returns)
    is_ground = np.zeros(len(points), bool)
    is_ground[rows] = segmenter(returns)
    return is_ground


def segmenter_fingerprint(method: str | Path) -> str:
    """For cache keys: it changes whenever the method's weights or settings do."""
    if method == "geometric":
        return "geometric"
    model = load_model(_model_folder(method), KIND)
    return digest(
        [model.settings, {name: hashlib.sha256(values.tobytes()).hexdigest() for name, values in model.weights.items()}]
    )


def _segmenter(method: str | Path) -> Segmenter:
    if method == "geometric":
        return geometric_ground
    folder = _model_folder(method)
    try:
        from deadreckon.lidar.ground.stored import load_network
    except ModuleNotFoundError as error:
        raise MissingDependencyError(f"the ground network needs {error.name}: {install_advice('train')}") from error
    return load_network(folder).segment


def _model_folder(method: str | Path) -> Path:
    folder = SHIPPED / "ground" if method == "network" else Path(str(method)).expanduser()
    if not folder.is_dir():
        raise InputError(f"unknown ground method {str(method)!r}: give geometric, network, or a run's folder")
    return folder
