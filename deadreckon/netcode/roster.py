"""The newest updates about every player, in order of time and in bounded memory."""

from collections.abc import Hashable, Sequence

import numpy as np

from deadreckon.jit import kernel
from deadreckon.netcode.others import others_now
from deadreckon.netcode.window import Window

_SAME_TIME_S = 1e-6
_TIME, _YAW, _POSITION = 0, 1, slice(2, None)


class Roster:
    """Arrays with a row for each player, in the order of `slots`. The oldest update pads the front of its row."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.slots: dict[Hashable, int] = {}
        self._updates = np.empty((1, capacity, 5))
        self._count = np.empty(1, dtype=np.int64)
        self._motion: dict[int, Sequence[Sequence[float]]] = {}

    def add(self, player: Hashable, update: tuple[float, ...], motion: Sequence[Sequence[float]] | None = None) -> None:
        """`update` is time, yaw, x, y and height; `motion` is any (2, 3) velocity and acceleration sent with it."""
        slot = self.slots.get(player)
        if slot is None:
            slot = self.slots[player] = len(self.slots)
            if slot == len(self._count):
                self._updates, self._count = np.concatenate([self._updates] * 2), np.tile(self._count, 2)
            self._updates[slot], self._count[slot] = update, 1
        elif not _insert(self._updates, self._count, slot, *update):
            return
        if motion:
            self._motion[slot] = motion
        elif self._motion:
            self._motion.pop(slot, None)

    def remove(self, player: Hashable) -> None:
        gone = self.slots.pop(player)
        self.slots = {name: slot for slot, name in enumerate(self.slots)}
        self._motion = {slot - (slot > gone): motion for slot, motion in self._motion.items() if slot != gone}
        for values in (self._updates, self._count):
            values[gone:-1] = values[gone + 1 :]

    @property
    def newest_time(self) -> np.ndarray:
        """(P,)."""
        return self._updates[: len(self.slots), -1, _TIME]

    def newest(self, player: Hashable) -> tuple[float, np.ndarray]:
        """The time and position of a player's newest update."""
        update = self._updates[self.slots[player], -1]
        return update[_TIME], update[_POSITION]

    def window(self, history: int, with_others: bool = False) -> Window:
        """Every player's last `history` updates."""
        players, motion = len(self.slots), None
        if self._motion:
            motion = np.full((players, 2, 3), np.nan)
            motion[list(self._motion)] = list(self._motion.values())
        time, position, yaw = _columns(self._updates[:players], history)
        others = others_now(self.newest_time.copy(), time, position) if with_others else None
        return Window(time, position, yaw, np.minimum(self._count[:players], history), motion, others=others)


@kernel
def _insert(
    updates: np.ndarray, count: np.ndarray, slot: int, time: float, yaw: float, x: float, y: float, z: float
) -> bool:
    """Put an update in its place, unless it is there already or too old to keep. Tell whether it is the newest."""
    rows, capacity = updates[slot], updates.shape[1]
    place = capacity - 1
    while place >= 0 and rows[place, _TIME] > time + _SAME_TIME_S:
        place -= 1
    if (place >= 0 and rows[place, _TIME] >= time - _SAME_TIME_S) or (place < 0 and count[slot] == capacity):
        return False
    for row in range(place):
        for column in range(5):
            rows[row, column] = rows[row + 1, column]
    # The oldest yet becomes the padding too.
    for row in range(max(place, 0), place + 1 if place >= 0 else capacity - count[slot]):
        rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3], rows[row, 4] = time, yaw, x, y, z
    count[slot] = min(count[slot] + 1, capacity)
    return place == capacity - 1


@kernel
def _columns(updates: np.ndarray, history: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    players, skipped = len(updates), updates.shape[1] - history
    time, position, yaw = np.empty((players, history)), np.empty((players, history, 3)), np.empty((players, history))
    for player in range(players):
        for row in range(history):
            time[player, row] = updates[player, skipped + row, _TIME] - updates[player, -1, _TIME]
            yaw[player, row] = updates[player, skipped + row, _YAW]
            for axis in range(3):
                position[player, row, axis] = updates[player, skipped + row, 2 + axis]
    return time, position, yaw
