"""A trained forecaster as a compensation method. It runs the model's ONNX graph, so it needs no torch."""

import copy
import os
from dataclasses import replace
from typing import Self

import numpy as np

from deadreckon.model_folder import StoredModel
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.forecast.inputs import HISTORY, level_inputs, motion_inputs
from deadreckon.netcode.forecast.trails import Trails
from deadreckon.netcode.level import Level
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

FORECASTER_KIND = "forecaster"
OUTPUTS = ["displacement", "radius"]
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
        self._reads_trails, self._knows_height = (bool(stored.settings["knows"][name]) for name in ("trails", "height"))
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

    def new_trails(self) -> Trails | None:
        """For a new match, if it was trained to read them."""
        return Trails(self.usual_speed, self._knows_height) if self._reads_trails else None

    def receive(self, tracks: Tracks, rows: np.ndarray) -> Tracks:
        trails = self.new_trails()
        return replace(tracks, trails=trails.through_match(tracks, rows)) if trails else tracks

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        return self.forecast(window, horizon)[0]

    def forecast(self, window: Window, horizon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(B, D) positions, at the newest height, and the (B,) radii that should hold the truth nine times in ten."""
        if not len(horizon):
            return window.newest.copy(), np.empty(0)
        inputs = motion_inputs(window) | level_inputs(window, self._level, self._body_radius, self.usual_speed)
        inputs["horizon"] = horizon.astype(np.float32)
        if len(horizon) <= _CHUNK:
            moved, radius = self._session.run(OUTPUTS, inputs)
        else:
            chunks = (slice(start, start + _CHUNK) for start in range(0, len(horizon), _CHUNK))
            runs = [
                self._session.run(OUTPUTS, {name: rows[chunk] for name, rows in inputs.items()}) for chunk in chunks
            ]
            moved, radius = map(np.concatenate, zip(*runs, strict=True))
        position = window.newest.copy()
        position[:, :2] += moved
        return position, radius.astype(float)
