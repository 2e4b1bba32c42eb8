"""Blending a compensator's corrections in over time, so that players do not jump on the screen."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from deadreckon.netcode.checks import check_number
from deadreckon.netcode.compensator import Compensator


class Smoother:
    """What to draw in place of `compensator.predict`. Updates still go to the compensator.

    Only corrections are delayed, each fading by half in `half_life_ms`, so motion that was foreseen has no lag.
    A teleport is drawn at once.
    """

    def __init__(self, compensator: Compensator, half_life_ms: float = 30.0) -> None:
        check_number("half_life_ms", half_life_ms)
        self._compensator, self._half_life_ms = compensator, half_life_ms
        self._slots: dict[Hashable, int] = {}
        self._time, self._drawn, self._newest_time = 0.0, np.empty((0, 3)), np.empty(0)

    def predict(self, time: float) -> dict[Any, np.ndarray]:
        """Where to draw every player in the frame at `time`. Call it once a frame."""
        compensator, roster, guarded = self._compensator, self._compensator.roster, self._compensator.guarded
        drawn = compensator.estimates(time)
        if self._slots and roster.slots and time >= self._time:
            before = np.array([self._slots.get(name, -1) for name in roster.slots])
            unbroken_since = roster.newest_time - guarded.unbroken_s(roster.window(guarded.history))
            last_newest = self._newest_time[before]
            goes_on = (before >= 0) & (unbroken_since <= last_newest + 1e-6) & (last_newest <= roster.newest_time)
            # How far the last frame lay from where today's updates would have put it.
            offset = np.where(goes_on[:, None], self._drawn[before] - compensator.estimates(self._time), 0)
            drawn = guarded.within_walls(drawn, drawn + offset * share_left(time - self._time, self._half_life_ms))
        self._slots, self._time = dict(roster.slots), time
        self._drawn, self._newest_time = drawn, roster.newest_time
        return compensator.by_player(drawn)


def share_left(elapsed_s: Any, half_life_ms: float) -> Any:
    """How much of a correction has yet to be drawn."""
    return 0.5 ** (1000 * elapsed_s / half_life_ms) if half_life_ms else 0 * elapsed_s
