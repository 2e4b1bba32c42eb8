"""`Compensator`: any method, guarded, for a stream of updates about many players."""

import math
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deadreckon.errors import InputError
from deadreckon.netcode.forecast.forecaster import Forecaster
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.level_files import load_level
from deadreckon.netcode.methods import load_method
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.roster import Roster
from deadreckon.netcode.scale import ScaleCheck, trained_speed
from deadreckon.netcode.tracks import axes_with_up_last
from deadreckon.netcode.window import MAX_HISTORY, Window

_LIMIT = 1e15
"""No clock or coordinate is this large, and below it no method overflows."""
_NO_HEIGHT = _LIMIT
"""Above every ledge, so that only walls with no top stop a player whose height is not known."""


class Compensator:
    """Estimates where players are now, from updates that arrive late. All times are the server's, in seconds.

    `method` is `forecaster-doom`, `nc`, `for`, `sor`, `sor_circle`, `dr`, `maadr`, `physics` or a run's folder, and
    `settings`, such as `history`, go to it. `level` is a `.wad`, a table of walls, or (K, 4) wall segments. `up` is
    the vertical axis of three. See `Guarded` for `max_horizon_ms` and `max_speed`.
    """

    def __init__(
        self,
        method: str | Path | Predictor = "for",
        *,
        level: str | Path | ArrayLike | None = None,
        up: str = "z",
        max_horizon_ms: float = 500.0,
        max_speed: float | None = None,
        **settings: Any,
    ) -> None:
        self._axes = axes_with_up_last(up)
        self._game_axes = np.argsort(self._axes)
        walls = None if level is None else load_level(level, up)
        predictor = method if isinstance(method, Predictor) else load_method(method, **settings)
        self.guarded = Guarded(predictor, max_horizon_ms, max_speed, walls)
        self.roster = Roster(max(MAX_HISTORY, self.guarded.history))
        self._axis_counts: dict[Hashable, int] = {}
        self._scale = ScaleCheck(trained_speed(predictor), max_speed)
        self._trails = predictor.new_trails() if isinstance(predictor, Forecaster) else None
        # Compile now, and not in the middle of a game.
        for time in (0.0, 1.0):
            self.roster.add(None, (time, 0.0, 0.0, 0.0, 0.0))
        if self._trails:
            self._trails.mark(*self.roster.last_step(None))
        self.estimates(0.5)
        self.roster.remove(None)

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
        x, y, z, axes = self._vector(player, "position", position, self._axis_counts.get(player), _NO_HEIGHT)
        if yaw is None and self.guarded.method.needs_yaw:
            raise InputError(f"player {player!r}: this method needs a yaw with every update")
        if type(time) is type(yaw) is float and abs(time) + abs(yaw) < _LIMIT:  # The usual case, with no calls.
            update = time, yaw, x, y, z
        else:
            update = _number("time", time), math.nan if yaw is None else _number("yaw", yaw), x, y, z
        motion = None
        if velocity is not None or acceleration is not None:
            motion = [
                (math.nan,) * 3 if vector is None else self._vector(player, name, vector, axes, 0.0)[:3]
                for name, vector in (("velocity", velocity), ("acceleration", acceleration))
            ]
        if not self._scale.convinced and player in self.roster.slots:
            then, there = self.roster.newest(player)
            if update[0] > then:
                self._scale.take_step(player, math.hypot(x - there[0], y - there[1]) / (update[0] - then))
        if self.roster.add(player, update, motion) and self._trails:
            self._trails.mark(*self.roster.last_step(player))
        self._axis_counts[player] = axes

    def predict(self, time: float) -> dict[Any, np.ndarray]:
        """Every player's position at `time`, with as many axes as it was given. Changes no state."""
        return self.by_player(self.estimates(time))

    def radii(self, time: float) -> dict[Any, float]:
        """For a forecaster: how far from each prediction, horizontally, the player truly is, nine times in ten."""
        radii = self.guarded.with_radii(self._window(), _number("time", time) - self.roster.newest_time)[1]
        return dict(zip(self.roster.slots, radii.tolist(), strict=True))

    def forget(self, player: Hashable) -> None:
        """Drop a player who has left, if it is known."""
        if self._axis_counts.pop(player, None):
            self.roster.remove(player)
            self._scale.forget(player)

    def estimates(self, time: float) -> np.ndarray:
        """(P, 3) what `predict` gives, in the roster's order and with the height last."""
        horizon = _number("time", time) - self.roster.newest_time
        if not len(horizon):
            return np.empty((0, 3))
        estimates = self.guarded(self._window(), horizon)
        if (past := horizon < 0).any():
            estimates[past] = self.guarded.recall(self.roster.window(self.roster.capacity), horizon)[past]
        return estimates

    def by_player(self, estimates: np.ndarray) -> dict[Any, np.ndarray]:
        """Rows of `estimates` by name, in the game's own axes."""
        positions = dict(zip(self.roster.slots, estimates.take(self._game_axes, axis=1), strict=True))
        if 2 in self._axis_counts.values():
            plane = estimates[:, np.argsort(self._axes[:2])]
            positions |= {name: plane[slot] for name, slot in self.roster.slots.items() if self._axis_counts[name] == 2}
        return positions

    def _window(self) -> Window:
        window = self.roster.window(self.guarded.history, with_others=isinstance(self.guarded.method, Forecaster))
        return replace(window, trails=self._trails.around(window)) if self._trails else window

    def _vector(
        self, player: Hashable, name: str, vector: Any, axes: int | None, height: float
    ) -> tuple[float, float, float, int]:
        """Its values with the height last, and how many were given."""
        first, second, third = self._axes
        try:
            values = vector.tolist() if isinstance(vector, np.ndarray) else vector
            given = len(values)
            if given in (2, 3) and axes in (None, given) and math.hypot(*values) < _LIMIT:
                if given == 3:
                    return float(values[first]), float(values[second]), float(values[third]), 3
                return float(values[first > second]), float(values[first < second]), height, 2
        except (TypeError, OverflowError, KeyError):
            pass
        raise InputError(f"player {player!r}: {name} must be {axes or '2 or 3'} finite numbers, not {vector!r}")


def _number(name: str, value: Any) -> float:
    try:
        if math.fabs(value) < _LIMIT:
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise InputError(f"{name} must be a finite number, not {value!r}")
