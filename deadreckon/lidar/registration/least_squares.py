"""Robust least squares for a pose and the motion within its sweep, from points matched to planes."""

import numpy as np

from deadreckon.jit import kernel
from deadreckon.lidar.registration.matches import gradient, trust

_ROUNDS = 3
_UNKNOWNS = 12


@kernel
def solve(
    matches: np.ndarray, information: np.ndarray, pull: np.ndarray, slack_m: float, final_slack_m: float
) -> np.ndarray:
    """(12,) the twist that corrects the pose, then the change to the sweep's twist.

    The prior is (12, 12) `information`, and `pull` is that times the step which the prior alone would take. The slack
    is how far off the pose may still be: it widens what counts as an inlier, and shrinks from round to round.
    """
    count = len(matches)
    # One row an unknown and one for the right-hand side, so that every loop over the matches is vectorised.
    terms = np.empty((_UNKNOWNS + 1, count), np.float32)
    variances = np.empty(count, np.float32)
    for i in range(count):
        match = matches[i]
        slopes = gradient(match)
        for k in range(6):
            terms[k, i], terms[6 + k, i] = slopes[k], slopes[k] * match.phase
        terms[_UNKNOWNS, i], variances[i] = -match.distance, match.variance

    step, system = np.zeros(_UNKNOWNS), np.empty((_UNKNOWNS, _UNKNOWNS + 1))
    weights, weighted = np.empty(count, np.float32), np.empty(count, np.float32)
    for turn in range(_ROUNDS):
        slack = np.float32((slack_m + (final_slack_m - slack_m) * turn / (_ROUNDS - 1)) ** 2)
        _weigh(terms, variances, step, slack, weights)
        for j in range(_UNKNOWNS):
            for i in range(count):
                weighted[i] = weights[i] * terms[j, i]
            for k in range(j, _UNKNOWNS + 1):
                total = np.float32(0)
                for i in range(count):
                    total += weighted[i] * terms[k, i]
                system[j, k] = total + (information[j, k] if k < _UNKNOWNS else pull[j])
        _eliminate(system, step)
    return step


@kernel
def _weigh(terms: np.ndarray, variances: np.ndarray, step: np.ndarray, slack: np.float32, weights: np.ndarray) -> None:
    """Fills in each match's weight, from the distance that would be left after `step`."""
    left = terms[_UNKNOWNS].copy()
    for k in range(_UNKNOWNS):
        along = np.float32(step[k])
        for i in range(len(left)):
            left[i] -= along * terms[k, i]
    for i in range(len(left)):
        weights[i] = trust(left[i], variances[i] + slack) / (variances[i] + slack * np.float32(0.1))


@kernel
def _eliminate(system: np.ndarray, solution: np.ndarray) -> None:
    """Solve a positive definite system from its upper triangle, the right-hand side being the last column."""
    size = len(solution)
    for j in range(size):
        for k in range(j + 1, size):
            factor = system[j, k] / system[j, j]
            for m in range(k, size + 1):
                system[k, m] -= factor * system[j, m]
    for j in range(size - 1, -1, -1):
        total = system[j, size]
        for k in range(j + 1, size):
            total -= system[j, k] * solution[k]
        solution[j] = total / system[j, j]
