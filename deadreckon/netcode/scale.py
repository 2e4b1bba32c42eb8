"""Whether tracks are in the units that a trained model knows."""

from collections.abc import Hashable

import numpy as np

from deadreckon.errors import InputError
from deadreckon.netcode.forecast.forecaster import Forecaster
from deadreckon.netcode.movement import RUNNING_SPEED
from deadreckon.netcode.policy import Policy
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.tracks import Tracks

_MATCH_MARGIN = 5
_SLOWEST, _FASTEST = 1 / 25, 8
"""A single step may lie this far from the usual speed. Players creep far more often than they are thrown."""
_STANDING = 5e-4
"""A slower step than this is noise on a player who stands still."""
_CONVINCING_STEPS, _FAST_STEPS, _SLOW_STEPS = 8, 8, 32


def trained_speed(method: Predictor) -> float | None:
    """The usual speed of the players that it learned from, in units a second; None if it did not learn."""
    return (
        method.usual_speed if isinstance(method, Forecaster) else RUNNING_SPEED if isinstance(method, Policy) else None
    )


def usual_speed(tracks: Tracks) -> float:
    """The 90th percentile of the horizontal speeds of the steps that move; 0 if none does."""
    steps = np.flatnonzero(tracks.age > 0)
    speeds = np.hypot(*(tracks.position[steps, :2] - tracks.position[steps - 1, :2]).T)
    speeds /= tracks.time[steps] - tracks.time[steps - 1]
    return float(np.quantile(speeds[speeds > 0], 0.9)) if speeds.any() else 0.0


def check_scale(method: Predictor, tracks: Tracks) -> None:
    trained, speed = trained_speed(method), usual_speed(tracks)
    if trained and speed and not 1 / _MATCH_MARGIN <= speed / trained <= _MATCH_MARGIN:
        raise _other_scale(speed, trained)


class ScaleCheck:
    """The same for a stream. Once a few steps have been in scale it is `convinced`, so no game is stopped later."""

    def __init__(self, trained: float | None, max_speed: float | None) -> None:
        """A game's `max_speed`, if it is near what the model knows, settles the matter."""
        if trained and max_speed is not None and max_speed < trained / _MATCH_MARGIN:
            raise _other_scale(max_speed, trained)
        self.convinced = trained is None or (max_speed is not None and max_speed <= _FASTEST * trained)
        self._trained, self._fitting = trained or 0.0, 0
        self._streaks: dict[Hashable, int] = {}
        """Each player's odd steps in a row: positive if too fast, and negative if too slow."""

    def take_step(self, player: Hashable, speed: float) -> None:
        streak = self._streaks.get(player, 0)
        if speed < _STANDING * self._trained:
            return
        if speed > _FASTEST * self._trained:
            streak = max(streak, 0) + 1
        elif speed < _SLOWEST * self._trained:
            streak = min(streak, 0) - 1
        else:
            streak, self._fitting = 0, self._fitting + 1
            self.convinced = self._fitting >= _CONVINCING_STEPS
        self._streaks[player] = streak
        if not -_SLOW_STEPS < streak < _FAST_STEPS:
            raise _other_scale(speed, self._trained)

    def forget(self, player: Hashable) -> None:
        self._streaks.pop(player, None)


def _other_scale(speed: float, trained: float) -> InputError:
    return InputError(
        f"players move at about {speed:.3g} units a second, far outside the scale that this model was trained on "
        f"({trained:.3g}); give times in seconds, or fit a forecaster to this game: "
        "deadreckon train +experiment=forecast data.root=TRACKS.csv"
    )
