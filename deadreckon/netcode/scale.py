"""Whether tracks are in the units that a trained model knows."""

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

    def __init__(self, trained: float | None) -> None:
        self.convinced = trained is None
        self._trained = trained or 0.0
        self._fitting = self._fast_in_a_row = self._slow_in_a_row = 0

    def take_step(self, speed: float) -> None:
        if speed > _FASTEST * self._trained:
            self._fast_in_a_row, self._slow_in_a_row = self._fast_in_a_row + 1, 0
        elif speed >= _SLOWEST * self._trained:
            self._fitting += 1
            self._fast_in_a_row = self._slow_in_a_row = 0
            self.convinced = self._fitting >= _CONVINCING_STEPS
        elif speed:
            self._fast_in_a_row, self._slow_in_a_row = 0, self._slow_in_a_row + 1
        if speed and (self._fast_in_a_row >= _FAST_STEPS or self._slow_in_a_row >= _SLOW_STEPS):
            raise _other_scale(speed, self._trained)


def _other_scale(speed: float, trained: float) -> InputError:
    return InputError(
        f"players move at about {speed:.3g} units a second, far outside the scale that this model was trained on "
        f"({trained:.3g}); give times in seconds, or fit a forecaster to this game: "
        "deadreckon train +experiment=forecast data.root=TRACKS.csv"
    )
