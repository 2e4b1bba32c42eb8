"""The newest updates about every player, in order of time and in bounded memory."""

from collections.abc import Hashable, Sequence

import numpy as np

from deadreckon.jit import kernel
from deadreckon.netcode.link import MAX_DELAY_MS
from deadreckon.netcode.others import others_now
from deadreckon.netcode.window import Window

_SAME_TIME_S = 1e-6
_UPDATES_ON_A_NEW_CLOCK = 16
_LONGEST_DELAY_S = MAX_DELAY_MS / 1000
_TIME, _YAW, _POSITION = 0, 1, slice(2, None)


class Roster:
    """Arrays with a row for each player, in the order of `slots`. The oldest update pads the front of its row."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.slots: dict[Hashable, int] = {}
        self._updates = np.empty((1, capacity, 5))
        self._motion: dict[int, Sequence[Sequence[float]]] = {}
        self._strays: dict[Hashable, list[tuple[float, ...]]] = {}
        """Each player's latest run of updates that came in order, yet too late for any link to explain."""

    def add(self, player: Hashable, update: tuple[float, ...], motion: Sequence[Sequence[float]] | None = None) -> bool:
        """`update` is time, yaw, x, y and height; `motion` is any (2, 3) velocity and acceleration sent with it.

        Tells whether it is the player's newest.
        """
        slot = self.slots.get(player)
        if slot is None:
            slot = self.slots[player] = len(self.slots)
            if slot == len(self._updates):
                self._updates = np.concatenate([self._updates] * 2)
            self._updates[slot] = update
        elif not _insert(self._updates, slot, *update):
            self._note_late(player, update)
            return False
        if self._strays:
            self._strays.pop(player, None)
        if motion:
            self._motion[slot] = motion
        elif self._motion:
            self._motion.pop(slot, None)
        return True

    def remove(self, player: Hashable) -> None:
        gone = self.slots.pop(player)
        self._strays.pop(player, None)
        self.slots = {name: slot for slot, name in enumerate(self.slots)}
        self._motion = {slot - (slot > gone): motion for slot, motion in self._motion.items() if slot != gone}
        self._updates[gone:-1] = self._updates[gone + 1 :]

    @property
    def newest_time(self) -> np.ndarray:
        """(P,)."""
        return self._updates[: len(self.slots), -1, _TIME]

    def newest(self, player: Hashable) -> tuple[float, np.ndarray]:
        """The time and position of a player's newest update."""
        update = self._updates[self.slots[player], -1]
        return update[_TIME], update[_POSITION]

    def last_step(self, player: Hashable) -> tuple[np.ndarray, np.ndarray, float]:
        """A player's last two positions, and the seconds between them."""
        rows = self._updates[self.slots[player]]
        return rows[-2, _POSITION], rows[-1, _POSITION], rows.item(-1, _TIME) - rows.item(-2, _TIME)

    def window(self, history: int, with_others: bool = False) -> Window:
        """Every player's last `history` updates."""
        players, motion = len(self.slots), None
        if self._motion:
            motion = np.full((players, 2, 3), np.nan)
            motion[list(self._motion)] = list(self._motion.values())
        time, position, yaw, count = _columns(self._updates[:players], history)
        others = others_now(self.newest_time.copy(), time, position) if with_others else None
        return Window(time, position, yaw, count, motion, others=others)

    def _note_late(self, player: Hashable, update: tuple[float, ...]) -> None:
        """A run of strays means that the server's clock was reset, or that the newest update's time was false."""
        strays = self._strays.get(player, [])
        if update[_TIME] > self.newest(player)[0] - _LONGEST_DELAY_S:
            return
        if strays and update[_TIME] <= strays[-1][_TIME]:
            if update[_TIME] > strays[0][_TIME] - _LONGEST_DELAY_S:  # Reordered or repeated within the run.
                return
            strays = []
        strays = [*strays, update]
        if len(strays) < _UPDATES_ON_A_NEW_CLOCK:
            self._strays[player] = strays
        else:
            self.remove(player)
            for stray in strays:
                self.add(player, stray)


@kernel
def _insert(updates: np.ndarray, slot: int, time: float, yaw: float, x: float, y: float, z: float) -> bool:
    """Put an update in its place, unless it is there already or too old to keep. Tell whether it is the newest."""
    rows, last = updates[slot], updates.shape[1] - 1
    place = last
    while place >= 0 and rows[place, _TIME] > time + _SAME_TIME_S:
        place -= 1
    if place >= 0 and rows[place, _TIME] >= time - _SAME_TIME_S:
        return False
    start, end = place, place + 1
    if place < 0:  # The oldest yet takes the padding's place, if there is any.
        start = 0
        while end < last and rows[end + 1, _TIME] == rows[0, _TIME]:
            end += 1
    values = rows.reshape(-1)
    for value in range(np.uint64(5 * start)):  # Flat and unsigned, so that it vectorises.
        values[value] = values[value + np.uint64(5)]
    for row in range(start, end):
        rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3], rows[row, 4] = time, yaw, x, y, z
    return place == last


@kernel
def _columns(updates: np.ndarray, history: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    players, skipped = len(updates), updates.shape[1] - history
    time, position, yaw = np.empty((players, history)), np.empty((players, history, 3)), np.empty((players, history))
    count = np.full(players, history)
    for player in range(players):
        for row in range(history):
            time[player, row] = updates[player, skipped + row, _TIME] - updates[player, -1, _TIME]
            yaw[player, row] = updates[player, skipped + row, _YAW]
            for axis in range(3):
                position[player, row, axis] = updates[player, skipped + row, 2 + axis]
        while count[player] > 1 and time[player, 1 - count[player]] == time[player, 0]:
            count[player] -= 1
    return time, position, yaw, count
