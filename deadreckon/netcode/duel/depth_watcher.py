"""DRL in a live game: the engine draws the depth frames from the updates that have arrived."""

from collections.abc import Callable

import numpy as np
import torch
from tqdm import tqdm

from deadreckon.model_folder import StoredModel
from deadreckon.netcode.action_guess import hold_actions
from deadreckon.netcode.arena import Arena
from deadreckon.netcode.movement import to_complex
from deadreckon.netcode.physics import Physics
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.q_network import QNetwork
from deadreckon.netcode.recording import resized
from deadreckon.netcode.window import Window
from deadreckon.torch_weights import load_weights


class DepthWatcher(Predictor):
    """`viewers` gives a window's (B,) complex positions of the lagging player.

    The network learnt from a viewer who stands still. So all the frames of a stack are drawn from where the player is
    at the newest one, facing the opponent, and the player's own running and turning never show in them.
    """

    needs_yaw = True

    def __init__(self, stored: StoredModel, arena: Arena, viewers: Callable[[Window], np.ndarray]) -> None:
        self._network = QNetwork(**stored.settings).eval()
        load_weights(self._network, stored)
        self._frames, self._frame_size = stored.settings["frames"], tuple(stored.settings["frame_size"])
        self._arena, self._viewers = arena, viewers
        self.history = max(self._frames, Physics.history)

    @torch.no_grad()
    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        viewers = self._viewers(window)
        yaws = np.angle(to_complex(window.newest) - viewers, deg=True)
        cameras = np.column_stack([viewers.real, viewers.imag, yaws])
        seen = np.dstack([window.position[..., :2], window.yaw])[:, -self._frames :]
        actions = np.empty(len(cameras), dtype=np.int64)
        for row in tqdm(range(len(cameras)), "Drawing depth frames", leave=False, delay=2, disable=None):
            frames = np.array([[resized(self._arena.view(cameras[row], pose), self._frame_size) for pose in seen[row]]])
            actions[row] = self._network(torch.from_numpy(frames)).argmax()
        return hold_actions(window, actions, yaws, horizon)
