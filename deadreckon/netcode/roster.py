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
    """A ring of updates for each player, in the order of `slots`. The oldest update pads a ring that is not full."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.slots: dict[Hashable, int] = {}
        self._updates = np.empty((1, capacity, 5))
        self._ends: list[int] = []
        """Where in its ring each player's newest update lies."""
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
            self._ends.append(0)
        else:
            self._ends[slot], is_newest = _insert(self._updates, slot, self._ends[slot], *update)
            if not is_newest:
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
        del self._ends[gone]
        self._updates[gone:-1] = self._updates[gone + 1 :]

    @property
    def newest_time(self) -> np.ndarray:
        """(P,)."""
        return _newest_times(self._updates, np.array(self._ends, dtype=np.int64))

    def newest(self, player: Hashable) -> tuple[float, np.ndarray]:
        """The time and position of a player's newest update."""
        slot = self.slots[player]
        update = self._updates[slot, self._ends[slot]]
        return update[_TIME], update[_POSITION]

    def last_step(self, player: Hashable) -> tuple[np.ndarray, np.ndarray, float]:
        """A player's last two positions, and the seconds between them."""
        slot = self.slots[player]
        rows, end = self._updates[slot], self._ends[slot]
        return rows[end - 1, _POSITION], rows[end, _POSITION], rows.item(end, _TIME) - rows.item(end - 1, _TIME)

    def window(self, history: int, with_others: bool = False) -> Window:
        """Every player's last `history` updates."""
        motion = None
        if self._motion:
            motion = np.full((len(self.slots), 2, 3), np.nan)
            motion[list(self._motion)] = list(self._motion.values())
        newest_time, time, position, yaw, count = _columns(self._updates, np.array(self._ends, dtype=np.int64), history)
        others = others_now(newest_time, time, position) if with_others else None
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


# A ring's rows are counted back from its `end`, and a negative index wraps around by itself.
@kernel
def _insert(
    updates: np.ndarray, slot: int, end: int, time: float, yaw: float, x: float, y: float, z: float
) -> tuple[int, bool]:
    """Put an update in its place, unless it is there already or too old to keep.

    Gives the ring's new end, and whether this update is the newest.
    """
    rows, capacity = updates[slot], updates.shape[1]
    later = 0
    while later < capacity and rows[end - later, _TIME] > time + _SAME_TIME_S:
        later += 1
    if later == capacity:  # The oldest yet takes the padding's place, if there is any.
        oldest = rows[end + 1 - capacity, _TIME]
        while later > 1 and rows[end + 2 - later, _TIME] == oldest:
            later -= 1
            rows[end - later] = time, yaw, x, y, z
        return end, False
    if rows[end - later, _TIME] >= time - _SAME_TIME_S:
        return end, False
    end = (end + 1) % capacity
    for back in range(later):
        for column in range(5):
            rows[end - back, column] = rows[end - back - 1, column]
    rows[end - later] = time, yaw, x, y, z
    return end, later == 0


@kernel
def _newest_times(updates: np.ndarray, ends: np.ndarray) -> np.ndarray:
    times = np.empty(len(ends))
    for player in range(len(ends)):
        times[player] = updates[player, ends[player], _TIME]
    return times


@kernel
def _columns(updates: np.ndarray, ends: np.ndarray, history: int) -> tuple[np.ndarray, ...]:
    players, newest_time = len(ends), _newest_times(updates, ends)
    time, position, yaw = np.empty((players, history)), np.empty((players, history, 3)), np.empty((players, history))
    count = np.full(players, history)
    for player in range(players):
        for column in range(history):
            row = ends[player] + 1 - history + column
            time[player, column] = updates[player, row, _TIME] - newest_time[player]
            yaw[player, column] = updates[player, row, _YAW]
            for axis in range(3):
                position[player, column, axis] = updates[player, row, 2 + axis]
        while count[player] > 1 and time[player, 1 - count[player]] == time[player, 0]:
            count[player] -= 1
    return newest_time, time, position, yaw, count
