"""A trained forecaster as a compensation method. It runs the model's ONNX graph, so it needs no torch."""

import copy
import os
from typing import Self

import numpy as np

from deadreckon.model_folder import StoredModel
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.forecast.inputs import HISTORY, level_inputs, motion_inputs
from deadreckon.netcode.level import Level
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.window import Window

FORECASTER_KIND = "forecaster"
_CHUNK = 256
"""Rows at a time, so that the graph's intermediate values stay in the processor's cache."""


class Forecaster(Predictor):
    history = HISTORY

    def __init__(self, stored: StoredModel) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import, and the default is to send.
        import onnxruntime

        self.usual_speed, self._body_radius = stored.settings["usual_speed"], stored.settings["body_radius"]
        check_number("usual_speed", self.usual_speed, 1e-15)
        check_number("body_radius", self._body_radius)
        self._level: Level | None = None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A game's other cores are busy, and a tick is too small to share.
        options.enable_mem_reuse = False  # Sharing buffers costs more than it saves on values this small.
        try:
            self._session = onnxruntime.InferenceSession(stored.onnx, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors have no base of their own.
            raise ValueError("model.onnx is missing or cannot be run") from error

    def on_level(self, level: Level | None) -> Self:
        """The same model, seeing these walls."""
        placed = copy.copy(self)
        placed._level = level
        return placed

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        return self.forecast(window, horizon)[0]

    def forecast(self, window: Window, horizon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(B, D) positions, at the newest height, and the (B,) radii that should hold the truth nine times in ten."""
        inputs = motion_inputs(window) | level_inputs(window, self._level, self._body_radius, self.usual_speed)
        inputs["horizon"] = horizon.astype(np.float32)
        position, radius = window.newest.copy(), np.empty(len(horizon))
        for chunk in (slice(start, start + _CHUNK) for start in range(0, len(horizon), _CHUNK)):
            moved, radius[chunk] = self._session.run(None, {name: values[chunk] for name, values in inputs.items()})
            position[chunk, :2] += moved
        return position, radius
