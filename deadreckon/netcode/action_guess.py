"""DRL outside its network: the opponent's actions as the shooter sees them, and the move that a guess stands for."""

from collections.abc import Callable

import numpy as np

from deadreckon.netcode.movement import THRUST_PER_KEY_UNIT, WALK_SIDE, facing, thrust
from deadreckon.netcode.physics import Physics, hold_input, infer_step_and_thrust
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.recording import Recording
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

Q_NETWORK_KIND = "depth-q-network"
ACTIONS = 9
"""Eight directions, counter-clockwise from straight away from the shooter, and last of all none."""
JUST_AFTER_TICS = 5
_DIRECTIONS = np.append(facing(np.arange(0, 360, 45)), 0)
_FRAME_BATCH = 64

Guess = Callable[[np.ndarray], np.ndarray]
"""(B, M, height, width) frames → (B,) actions."""


def past_actions(tracks: Tracks) -> np.ndarray:
    """(N,) the action that led to each row. The one to guess from a row's frames is the next row's."""
    assert tracks.keys is not None and tracks.shooter is not None
    push = thrust(tracks.keys, tracks.yaw - tracks.shooter[:, 2])
    return np.where(push == 0, ACTIONS - 1, np.round(np.angle(push, deg=True) / 45).astype(np.int64) % 8)


def mirrored(actions: np.ndarray) -> np.ndarray:
    """The same actions in frames that are flipped from left to right."""
    return np.where(actions == ACTIONS - 1, actions, -actions % 8)


def guess_at(recording: Recording, guess: Guess, rows: np.ndarray) -> np.ndarray:
    """(B,) actions from the frames at (B, M) rows."""
    batches = np.array_split(rows, -(-len(rows) // _FRAME_BATCH))
    return np.concatenate([guess(recording.frames(batch)) for batch in batches])


class ActionHolder(Predictor):
    """Guesses the action from the frames that have arrived, and holds it in the movement model.

    An action has no strength and a frame no velocity, so those two come from the positions that have arrived.
    """

    def __init__(self, recording: Recording, guess: Guess, frames: int) -> None:
        self._recording, self._guess, self._frames = recording, guess, frames
        self.history = max(frames, Physics.history)

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        shooter = self._recording.tracks.shooter
        assert window.rows is not None and shooter is not None
        actions = guess_at(self._recording, self._guess, window.rows[:, -self._frames :])
        return hold_actions(window, actions, shooter[window.rows[:, -1], 2], horizon)


def hold_actions(window: Window, actions: np.ndarray, viewer_yaw: np.ndarray, horizon: np.ndarray) -> np.ndarray:
    """(B, D) positions of players who go on with (B,) actions, as seen by viewers who face (B,) `viewer_yaw`."""
    step, push = infer_step_and_thrust(window)
    strength = np.maximum(np.abs(push), WALK_SIDE * THRUST_PER_KEY_UNIT)
    return window.moved_by(hold_input(step, strength * _DIRECTIONS[actions] * facing(viewer_yaw), 0.0, horizon))


def judge_guesses(tracks: Tracks, rows: np.ndarray, guesses: np.ndarray) -> dict[str, float | None]:
    """The share of right guesses at `rows`, beside that of always naming the action commonest among those judged.

    `at_change` is the tic of a change, which no frame shows yet; `after_change` is that tic and the four after it.
    """
    actions = past_actions(tracks)
    changed = (actions != np.roll(actions, 1)) & (tracks.age > 0)
    occasions = {
        "": np.ones(len(rows), dtype=bool),
        "_at_change": changed[rows + 1],
        "_after_change": changed[tracks.rows_up_to(rows + 1, JUST_AFTER_TICS)].any(axis=1),
    }
    figures: dict[str, float | None] = {}
    for name, judged in occasions.items():
        truth = actions[rows + 1][judged]
        figures[f"action_accuracy{name}"] = float(np.mean(guesses[judged] == truth)) if len(truth) else None
        figures[f"commonest_action{name}"] = float(np.bincount(truth).max() / len(truth)) if len(truth) else None
    return figures
