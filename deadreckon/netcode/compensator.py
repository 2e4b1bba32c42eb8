"""`Compensator`: any method, guarded, for a stream of updates about many players."""

import math
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deadreckon.errors import InputError
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.methods import load_method
from deadreckon.netcode.window import MAX_HISTORY, Window

# The game's axes in the order that methods take them, height last. Each order keeps the handedness.
_AXES = {"x": [1, 2, 0], "y": [2, 0, 1], "z": [0, 1, 2]}
_LIMIT = 1e15
"""No clock or coordinate is this large, and below it no method overflows."""
_SAME_TIME_S = 1e-6
_TIME, _YAW, _POSITION = 0, 1, slice(2, None)


class _Updates:
    """One player's newest updates, as rows of time, yaw and position in order of time. The oldest pads the front."""

    __slots__ = ("axes", "count", "motion", "newest_time", "rows")

    def __init__(self, update: list[float], motion: list[list[float]], capacity: int) -> None:
        self.rows = np.tile(update, (capacity, 1))
        self.count, self.newest_time, self.motion, self.axes = 1, update[_TIME], motion, len(update[_POSITION])

    def add(self, update: list[float], motion: list[list[float]]) -> None:
        rows, time = self.rows, update[_TIME]
        if time > self.newest_time + _SAME_TIME_S:
            place = len(rows) - 1
            self.newest_time, self.motion = time, motion
        elif np.abs(rows[:, _TIME] - time).min() <= _SAME_TIME_S:
            return
        elif (place := int(np.searchsorted(rows[:, _TIME], time)) - 1) < 0:
            if self.count < len(rows):  # The oldest yet, so it is the padding too.
                rows[: -self.count] = update
                self.count += 1
            return
        rows[:place] = rows[1 : place + 1]
        rows[place] = update
        self.count = min(self.count + 1, len(rows))


class Compensator:
    """Estimates where players are now, from updates that arrive late. All times are the server's, in seconds.

    `method` is `nc`, `for`, `sor`, `sor_circle`, `dr`, `maadr`, `physics` or a run's folder, and `settings`, such as
    `history`, go to it. `up` is the vertical axis of three. See `Guarded` for `max_horizon_ms` and `max_speed`.
    """

    def __init__(
        self,
        method: str | Path = "for",
        *,
        up: str = "z",
        max_horizon_ms: float = 500.0,
        max_speed: float | None = None,
        **settings: Any,
    ) -> None:
        if up not in _AXES:
            raise InputError(f"up must be x, y or z, not {up!r}")
        self._axes = _AXES[up]
        self._guarded = Guarded(load_method(method, **settings), max_horizon_ms, max_speed)
        self._capacity = max(MAX_HISTORY, self._guarded.history)
        self._players: dict[Hashable, _Updates] = {}
        # Compile now, and not in the middle of a game.
        self._estimate([_Updates([0.0] * 4, [[math.nan] * 2] * 2, self._capacity)], 1.0)

    def observe(
        self,
        player: Hashable,
        time: float,
        position: ArrayLike,
        yaw: float | None = None,
        velocity: ArrayLike | None = None,
        acceleration: ArrayLike | None = None,
    ) -> None:
        """Take an update that was true at `time`. Updates may come in any order; a repeated one changes nothing.

        One that is refused, with an `InputError`, leaves the state as it was.
        """
        known = self._players.get(player)
        point = self._vector(player, "position", position, known.axes if known else None)
        if yaw is None and self._guarded.method.needs_yaw:
            raise InputError(f"player {player!r}: this method needs a yaw with every update")
        update = [_number("time", time), math.nan if yaw is None else _number("yaw", yaw), *point]
        motion = [
            [math.nan] * len(point) if vector is None else self._vector(player, name, vector, len(point))
            for name, vector in (("velocity", velocity), ("acceleration", acceleration))
        ]
        if known:
            known.add(update, motion)
        else:
            self._players[player] = _Updates(update, motion, self._capacity)

    def predict(self, time: float) -> dict[Any, np.ndarray]:
        """Every player's position at `time`, with as many axes as it was given. Changes no state."""
        time = _number("time", time)
        positions: dict[Any, Any] = dict.fromkeys(self._players)
        for axes in (2, 3):
            if players := {name: updates for name, updates in self._players.items() if updates.axes == axes}:
                estimates = self._estimate(list(players.values()), time)
                positions.update(
                    zip(players, estimates[:, np.argsort(self._axes)] if axes == 3 else estimates, strict=True)
                )
        return positions

    def forget(self, player: Hashable) -> None:
        """Drop a player who has left, if it is known."""
        self._players.pop(player, None)

    def _estimate(self, players: Sequence[_Updates], time: float) -> np.ndarray:
        horizon = time - np.array([updates.newest_time for updates in players])
        estimates = self._guarded(_window(players, self._guarded.history), horizon)
        if len(past := np.flatnonzero(horizon < 0)):
            window = _window([players[index] for index in past], self._capacity)
            estimates[past] = self._guarded.recall(window, horizon[past])
        return estimates

    def _vector(self, player: Hashable, name: str, vector: Any, axes: int | None) -> list[float]:
        try:
            values = [_number(name, value) for value in vector]
        except (TypeError, InputError):
            values = []
        if len(values) not in ((axes,) if axes else (2, 3)):
            raise InputError(f"player {player!r}: {name} must be {axes or '2 or 3'} finite numbers, not {vector!r}")
        return [values[axis] for axis in self._axes] if len(values) == 3 else values


def _window(players: Sequence[_Updates], history: int) -> Window:
    rows = np.array([updates.rows[-history:] for updates in players])
    count = np.array([min(updates.count, history) for updates in players], dtype=np.int64)
    time, motion = rows[..., _TIME], np.array([updates.motion for updates in players])
    return Window(time - time[:, -1:], rows[..., _POSITION], rows[..., _YAW], count, motion)


def _number(name: str, value: Any) -> float:
    try:
        if math.fabs(value) < _LIMIT:
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise InputError(f"{name} must be a finite number, not {value!r}")
