"""What the forecaster's graph takes, in training and in `model.onnx` alike."""

import numpy as np

from deadreckon.netcode.level import BEARINGS, Level
from deadreckon.netcode.others import NEAREST
from deadreckon.netcode.window import Window

HISTORY = 24
TIC_S = 1 / 35
"""The network's own step of time. Updates at any rate are resampled to it."""
KNOTS_S = np.array([1, 2, 3, 4, 5, 7, 9, 11, 14, 18]) * TIC_S
"""The horizons that the network predicts. Others are interpolated."""
REACH_S = 0.45
"""Walls are looked for as far away as a player at the usual speed gets in this long."""
FLOOR_TIMES_S = np.array([0, 1, 2, 3, 4, 5, 7, 9]) * TIC_S
COVERAGE = 0.9
"""The share of true positions that lie within the radius."""


def motion_inputs(window: Window) -> dict[str, np.ndarray]:
    """Times and positions count from the newest, so that float32 keeps their precision."""
    batch, _, axes = window.position.shape
    offset = np.zeros((batch, 3, HISTORY), dtype=np.float32)
    np.subtract(window.position.transpose(0, 2, 1), window.newest[:, :, None], out=offset[:, :axes])
    others = _unknown(batch, NEAREST, 4) if window.others is None else window.others
    return {
        "time": np.asarray(window.time, "f4"),
        "offset": offset,
        "yaw": np.asarray(window.yaw, "f4"),
        "others": others,
    }


def level_inputs(window: Window, level: Level | None, body_radius: float, usual_speed: float) -> dict[str, np.ndarray]:
    """The room on each bearing, and the floor's height along the line through the last two updates."""
    newest = window.newest
    clearance, floor = _unknown(len(newest), BEARINGS), _unknown(len(newest), len(FLOOR_TIMES_S))
    if level:
        clearance = level.clearances(newest, body_radius, REACH_S * usual_speed)
        if level.floors and newest.shape[1] == 3:
            floor = level.floors.ahead(
                np.ascontiguousarray(window.time), np.ascontiguousarray(window.position), FLOOR_TIMES_S
            )
    return {"clearance": clearance, "floor": floor}


def _unknown(*shape: int) -> np.ndarray:
    return np.full(shape, np.nan, dtype=np.float32)
