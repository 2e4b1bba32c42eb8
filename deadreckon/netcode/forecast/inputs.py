"""What the forecaster's graph takes, in training and in `model.onnx` alike."""

import numpy as np

from deadreckon.netcode.level import BEARINGS
from deadreckon.netcode.others import NEAREST
from deadreckon.netcode.window import Window

HISTORY = 24
REACH_S = 0.75
"""Walls are looked for as far away as a player at the usual speed gets in this long."""
COVERAGE = 0.9
"""The share of true positions that lie within the radius."""


def graph_inputs(window: Window, clearance: np.ndarray | None) -> dict[str, np.ndarray]:
    """All but the horizon, as float32. Times and positions count from the newest, so that they keep their precision."""
    batch, axes = len(window.count), window.position.shape[2]
    offset = np.zeros((batch, 3, HISTORY), dtype=np.float32)
    np.subtract(window.position.transpose(0, 2, 1), window.newest[:, :, None], out=offset[:, :axes])
    return {
        "time": window.time.astype(np.float32),
        "offset": offset,
        "yaw": window.yaw.astype(np.float32),
        "clearance": np.full((batch, BEARINGS), np.nan, np.float32) if clearance is None else clearance,
        "others": np.full((batch, NEAREST, 4), np.nan, np.float32) if window.others is None else window.others,
    }
