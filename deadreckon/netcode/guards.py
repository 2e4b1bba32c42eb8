"""The layer around every method that keeps its picture sane through teleports, silence and walls."""

from dataclasses import dataclass

import numpy as np

from deadreckon.errors import InputError
from deadreckon.jit import kernel
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.forecast.forecaster import Forecaster
from deadreckon.netcode.level import Level
from deadreckon.netcode.link import MAX_DELAY_MS
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.scale import trained_speed
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window, blend

_EVIDENCE = 8
"""Updates beyond the method's own from which the player's usual speed is judged."""
_SUDDEN = 4.0
"""How many times the usual speed, or the usual gap, breaks a track."""
_SURELY_A_STEP = 2.5
"""Up to this many times the speed that a trained model knows, no step is taken for a teleport."""


@dataclass
class Guarded(Predictor):
    method: Predictor
    max_horizon_ms: float = 500.0
    """Past this, the player is held where it was by then."""
    max_speed: float | None = None
    """The fastest that the game moves a player. If given, it alone tells a teleport."""
    level: Level | None = None

    def __post_init__(self) -> None:
        check_number("max_horizon_ms", self.max_horizon_ms, 0, MAX_DELAY_MS)
        if self.max_speed is not None:
            check_number("max_speed", self.max_speed)
        self.history = self.method.history + _EVIDENCE
        if isinstance(self.method, Forecaster):
            self.method = self.method.on_level(self.level)
        self._step_speed = _SURELY_A_STEP * (trained_speed(self.method) or 0.0)

    def __call__(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        estimate = self.method(*self._inputs(window, horizon))
        return self.within_walls(window.newest, estimate)

    def with_radii(self, window: Window, horizon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Forecaster.forecast`. While a silent player is held, its radius grows at the usual speed."""
        if not isinstance(self.method, Forecaster):
            raise InputError("only a forecaster gives a radius: use forecaster-doom, or a forecast run's folder")
        estimate, radius = self.method.forecast(*self._inputs(window, horizon))
        held_s = np.maximum(horizon - self.max_horizon_ms / 1000, 0)
        return self.within_walls(window.newest, estimate), radius + held_s * self.method.usual_speed

    def within_walls(self, start: np.ndarray, wish: np.ndarray) -> np.ndarray:
        return wish if self.level is None else self.level.slide(start, wish)

    def unbroken_s(self, window: Window) -> np.ndarray:
        """(B,) for how long each window has had no break."""
        return -window.time[np.arange(len(window.count)), -self._breaks(window)[1]]

    def send(self, tracks: Tracks, due: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        return self.method.send(tracks, due)

    def receive(self, tracks: Tracks, rows: np.ndarray) -> Tracks:
        return self.method.receive(tracks, rows)

    def recall(self, window: Window, horizon: np.ndarray) -> np.ndarray:
        """(B, D) for horizons of at most 0: between the updates, but never on the way through a teleport."""
        ends, share = window.bracket(horizon[:, None])
        share = np.clip(share, 0, 1)
        share = np.where(np.take_along_axis(self._breaks(window)[0], ends, axis=1), np.floor(share), share)
        return np.concatenate([blend(axis, ends, share) for axis in window.position.transpose(2, 0, 1)], axis=1)

    def _inputs(self, window: Window, horizon: np.ndarray) -> tuple[Window, np.ndarray]:
        """What the method is given: nothing from before a break, and no horizon past the limit."""
        limited = np.minimum(np.maximum(horizon, 0), self.max_horizon_ms / 1000)
        return window.last(self.method.history, self._breaks(window)[1]), limited

    def _breaks(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """(B, H) whether each update is cut off from the one before it, and (B,) how many follow the last such cut."""
        time, position = np.ascontiguousarray(window.time), np.ascontiguousarray(window.position)
        max_speed = np.nan if self.max_speed is None else float(self.max_speed)
        return _find_breaks(time, position, window.count, max_speed, self._step_speed, self.max_horizon_ms / 1000)


@kernel
def _find_breaks(
    time: np.ndarray, position: np.ndarray, count: np.ndarray, max_speed: float, step_speed: float, silence_s: float
) -> tuple[np.ndarray, np.ndarray]:
    """A step above `step_speed` is judged against the player's own other steps.

    Where the units are unknown, that takes the first step from rest for a teleport too, which costs one update's
    extrapolation of a slow player.
    """
    batch, width, axes = position.shape
    breaks, unbroken = np.zeros((batch, width), dtype=np.bool_), count.copy()
    speed = np.zeros(width)
    for row in range(batch):
        first = width - count[row] + 1
        fastest = longest_gap = 0.0
        for step in range(np.uint64(first), np.uint64(width)):  # Unsigned, so with no check for wrapping around.
            last, squared = step - np.uint64(1), 0.0
            for axis in range(axes):
                squared += (position[row, step, axis] - position[row, last, axis]) ** 2
            gap = time[row, step] - time[row, last]
            speed[step] = np.sqrt(squared) / gap
            fastest, longest_gap = max(fastest, speed[step]), max(longest_gap, gap)
        if fastest <= (step_speed if np.isnan(max_speed) else max_speed) and longest_gap <= silence_s:
            continue
        usual_speed = usual_gap = 0.0
        for step in range(first, width):
            gap = time[row, step] - time[row, step - 1]
            if not np.isnan(max_speed):
                jump = speed[step] > max_speed
            elif speed[step] <= step_speed:
                jump = False
            elif step == first:  # With nothing before it, only the step after can tell.
                jump = speed[step] > _SUDDEN * speed[step + 1] if step + 1 < width else step_speed > 0
            else:
                jump = speed[step] > _SUDDEN * usual_speed
                if jump and breaks[row, step - 1]:
                    # After a break: going on the same way is running, and so is a far slower step in any direction.
                    alike = 0.0
                    for axis in range(axes):
                        before = position[row, step - 1, axis] - position[row, step - 2, axis]
                        alike += before * (position[row, step, axis] - position[row, step - 1, axis])
                    lengths = speed[step] * gap * speed[step - 1] * (time[row, step - 1] - time[row, step - 2])
                    goes_on = alike > 0.5 * lengths and speed[step] <= _SUDDEN * speed[step - 1]
                    jump = not (goes_on or _SUDDEN * speed[step] < speed[step - 1])
            returned = step > first and gap > silence_s and gap > _SUDDEN * usual_gap
            breaks[row, step] = jump or returned
            usual_gap = gap
            if breaks[row, step]:
                unbroken[row] = width - step
            else:
                usual_speed = max(usual_speed, speed[step])
    return breaks, unbroken
