"""The other players around each one, as far as a client knows them."""

import numpy as np

from deadreckon.jit import kernel

NEAREST = 3
FORGOTTEN_AFTER_S = 0.5
"""A player whose last update is this much older than one's own has died or left."""


def others_in_match(time: np.ndarray, player: np.ndarray, position: np.ndarray) -> np.ndarray:
    """(N, NEAREST, 4) for rows in order of player and time.

    A row sees only rows that are no later than itself: what a server's snapshot of that moment would hold.
    """
    plane = position[:, :2]
    elapsed = np.where(np.diff(player, prepend=-1) != 0, np.inf, np.diff(time, prepend=0))
    velocity = np.diff(plane, axis=0, prepend=plane[:1]) / elapsed[:, None]
    return _through_match(np.argsort(time, kind="stable"), time, player, np.column_stack([plane, velocity]))


@kernel
def others_now(newest_time: np.ndarray, time: np.ndarray, position: np.ndarray) -> np.ndarray:
    """(P, NEAREST, 4) from the (P,) times of the players' newest updates, and their window's times and positions."""
    others, motion = np.empty((len(time), NEAREST, 4), dtype=np.float32), np.empty((len(time), 4))
    for player in range(len(time)):
        for axis in range(2):
            motion[player, axis] = position[player, -1, axis]
            step = position[player, -1, axis] - position[player, -2, axis]
            motion[player, 2 + axis] = step / max(-time[player, -2], 1e-9)
    for player in range(len(time)):
        _fill_nearest(player, newest_time, motion, others[player])
    return others


@kernel
def _through_match(order: np.ndarray, time: np.ndarray, player: np.ndarray, motion: np.ndarray) -> np.ndarray:
    others = np.empty((len(time), NEAREST, 4), dtype=np.float32)
    players = 0
    for number in player:
        players = max(players, number + 1)
    known_time, known_motion = np.full(players, -np.inf), np.zeros((players, 4))
    taken = 0
    for row in order:
        while taken < len(order) and time[order[taken]] <= time[row]:
            known_time[player[order[taken]]] = time[order[taken]]
            for column in range(4):
                known_motion[player[order[taken]], column] = motion[order[taken], column]
            taken += 1
        _fill_nearest(player[row], known_time, known_motion, others[row])
    return others


@kernel
def _fill_nearest(me: int, time: np.ndarray, motion: np.ndarray, nearest: np.ndarray) -> None:
    """Offset and velocity of the nearest others, nearest first; NaN where there are too few."""
    for place in range(NEAREST):
        for column in range(4):
            nearest[place, column] = np.nan
    farthest = np.inf
    for other in range(len(time)):
        x, y = motion[other, 0] - motion[me, 0], motion[other, 1] - motion[me, 1]
        squared = x * x + y * y
        if squared < farthest and other != me and time[other] > time[me] - FORGOTTEN_AFTER_S:
            place = NEAREST - 1
            while place and not nearest[place - 1, 0] ** 2 + nearest[place - 1, 1] ** 2 <= squared:
                for column in range(4):
                    nearest[place, column] = nearest[place - 1, column]
                place -= 1
            nearest[place, 0], nearest[place, 1] = x, y
            nearest[place, 2], nearest[place, 3] = motion[other, 2], motion[other, 3]
            if not np.isnan(nearest[-1, 0]):
                farthest = nearest[-1, 0] ** 2 + nearest[-1, 1] ** 2
