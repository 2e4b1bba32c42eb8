"""Candidate poses for when the motion cannot be predicted: two scans' upright things, correlated from above."""

import math
from collections.abc import Sequence

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.registration.observability import Support
from deadreckon.lidar.registration.tracker import Prediction
from deadreckon.lidar.registration.twists import advance

_CANDIDATES = 6
_LEAST_YAW_REACH, _YAW_REACH_A_SECOND, _MOST_YAW_REACH = 0.3, 1.0, 1.5
_GRID = 256
_SHIFTS = 32
_MOST_COLUMNS = 400
_LEAST_HEIGHT_CELLS = 0.6

# In units of `Support.firmness`. Sparse scans make few planes, and then the search's own order is the better judge.
_PREDICTION_HEAD_START = 0.5
_BEST_CANDIDATE_HEAD_START = 0.35
# Chance matches face every way, so a pose that fits nothing can seem firmer than the true one in a room with no floor.
_LEAST_SHARE_OF_MOST_AGREEING = 0.2


def candidate_moves(reference: np.ndarray, points: np.ndarray, cell_m: float, elapsed_s: float) -> list[np.ndarray]:
    """A few (4, 4) moves in the plane, best first, that lay (N, 3) `points` onto (M, 3) `reference`.

    They reach 32 cells each way, turn as far as `elapsed_s` allows, and are good to about a cell.
    """
    columns, landmarks = _upright_columns(points, cell_m), _upright_columns(reference, cell_m)
    if not len(columns) or not len(landmarks):
        return []
    columns = np.ascontiguousarray(columns[:: math.ceil(len(columns) / _MOST_COLUMNS)])
    yaw_step = 1.5 / max(float(np.median(np.hypot(*columns.T))), 15)
    steps = math.ceil(min(_LEAST_YAW_REACH + _YAW_REACH_A_SECOND * elapsed_s, _MOST_YAW_REACH) / yaw_step)
    yaws = np.arange(-steps, steps + 1) * yaw_step
    votes = _vote(_blurred_plan(landmarks), columns, yaws)
    best_yaw, best = votes.argmax(axis=0), votes.max(axis=0)
    moves = []
    for _ in range(_CANDIDATES):
        row, col = divmod(int(best.argmax()), best.shape[1])
        move = advance(np.eye(4), np.array([0, 0, yaws[best_yaw[row, col]], 0, 0, 0]))
        move[:2, 3] = (row - _SHIFTS) * cell_m, (col - _SHIFTS) * cell_m
        moves.append(move)
        best[max(row - 1, 0) : row + 2, max(col - 1, 0) : col + 2] = -1
    return moves


def likeliest(supports: Sequence[Support | None], prediction: Prediction) -> int:
    """Which pose to take, from the `Support` reached from the prediction and then from each candidate."""
    fewest = _LEAST_SHARE_OF_MOST_AGREEING * max((each.agreeing for each in supports if each), default=0)
    scores = np.array([each.firmness if each and each.agreeing >= fewest else -np.inf for each in supports])
    scores[0] += _PREDICTION_HEAD_START * prediction.velocity_known
    scores[1:2] += _BEST_CANDIDATE_HEAD_START * (prediction.is_unsure and not prediction.was_degenerate)
    return int(scores.argmax())


def _upright_columns(points: np.ndarray, cell_m: float) -> np.ndarray:
    """(K, 2) places, in cells, where the points span some height."""
    cells = points[np.abs(points[:, :2]).max(axis=1) < (_GRID // 2 - 1) * cell_m] / cell_m
    keys = np.floor(cells[:, :2]).astype(int) @ (_GRID, 1)
    order = np.lexsort((cells[:, 2], keys))
    cells, keys = cells[order], keys[order]
    _, lowest, sizes = np.unique(keys, return_index=True, return_counts=True)
    low, high = cells[lowest], cells[lowest + sizes - 1]
    return (low + high)[high[:, 2] - low[:, 2] > _LEAST_HEIGHT_CELLS, :2].astype(np.float64) / 2


def _blurred_plan(columns: np.ndarray) -> np.ndarray:
    plan = np.zeros((_GRID + 2 * _SHIFTS,) * 2, np.float32)
    rows, cols = (np.floor(columns).astype(int) + len(plan) // 2).T
    plan[rows, cols] = 1
    for axis in (0, 1):
        plan = np.maximum(plan, np.maximum(np.roll(plan, 1, axis), np.roll(plan, -1, axis)) / 2)
    return plan


@kernel
def _vote(plan: np.ndarray, columns: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """(yaws, shifts in x, shifts in y): how much of the plan the columns then stand on."""
    votes = np.zeros((len(yaws), 2 * _SHIFTS, 2 * _SHIFTS), np.float32)
    for turn in range(len(yaws)):
        cosine, sine = math.cos(yaws[turn]), math.sin(yaws[turn])
        for i in range(len(columns)):
            row = math.floor(cosine * columns[i, 0] - sine * columns[i, 1]) + _GRID // 2
            col = math.floor(sine * columns[i, 0] + cosine * columns[i, 1]) + _GRID // 2
            if 0 <= row < _GRID and 0 <= col < _GRID:
                for j in range(2 * _SHIFTS):
                    for k in range(2 * _SHIFTS):
                        # Unsigned indices cannot wrap around, which lets the loop vectorise.
                        votes[turn, j, k] += plan[np.uint64(row + j), np.uint64(col + k)]
    return votes
