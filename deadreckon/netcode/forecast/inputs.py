"""What the forecaster's graph takes, in training and in `model.onnx` alike."""

import numpy as np

from deadreckon.jit import kernel
from deadreckon.netcode.forecast.trails import TRAILS_SHAPE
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
    batch = len(window.count)
    others = _unknown(batch, NEAREST, 4) if window.others is None else window.others
    return {
        "offset": _offsets(window.time, window.position),
        "yaw": np.asarray(window.yaw, "f4"),
        "others": others,
        "trails": np.zeros((batch, *TRAILS_SHAPE), "f4") if window.trails is None else window.trails,
    }


def level_inputs(window: Window, level: Level | None, body_radius: float, usual_speed: float) -> dict[str, np.ndarray]:
    """The room on each bearing, and the floor's height along the line through the last two updates."""
    newest = window.newest
    if not level:
        return {"clearance": _unknown(len(newest), BEARINGS), "floor": _unknown(len(newest), len(FLOOR_TIMES_S))}
    if level.floors and newest.shape[1] == 3:
        floor = level.floors.ahead(
            np.ascontiguousarray(window.time), np.ascontiguousarray(window.position), FLOOR_TIMES_S
        )
    else:
        floor = _unknown(len(newest), len(FLOOR_TIMES_S))
    return {"clearance": level.clearances(newest, body_radius, REACH_S * usual_speed), "floor": floor}


@kernel
def _offsets(time: np.ndarray, position: np.ndarray) -> np.ndarray:
    """(B, 4, HISTORY) x, y, height and time."""
    history = time.shape[1]
    offset = np.zeros((len(time), 4, history), dtype=np.float32)
    for row in range(len(time)):
        for axis in range(position.shape[2]):
            newest = position[row, -1, axis]
            for column in range(history):
                offset[row, axis, column] = position[row, column, axis] - newest
        for column in range(history):
            offset[row, 3, column] = time[row, column]
    return offset


def _unknown(*shape: int) -> np.ndarray:
    return np.full(shape, np.nan, dtype=np.float32)
