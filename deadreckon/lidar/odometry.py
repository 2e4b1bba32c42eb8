"""A trajectory from LiDAR scans, one scan at a time."""

import math
from pathlib import Path
from typing import Literal

import numpy as np

from deadreckon.errors import InputError
from deadreckon.lidar.drift import DEFAULT_PERIOD_S
from deadreckon.lidar.registration.methods import make_tracker
from deadreckon.lidar.registration.pairwise import PairMatcher
from deadreckon.lidar.registration.sweep import Sweep, read_sweep
from deadreckon.lidar.registration.tracker import Estimate, Prediction, Tracker
from deadreckon.lidar.registration.twists import advance, twist_between
from deadreckon.lidar.sensors import Sensor, find_sensor

Status = Literal["ok", "degenerate", "coasted"]

# Over a longer gap, steady motion says nothing more about where the sensor went.
_LONGEST_GAP_S = 5.0
_LONGEST_SURE_GAP_S = 0.45
# While poses are guesses, the velocity may be wrong; a search now and then finds it again.
_GUESSES_A_SEARCH = 4
# The last things in view give the noisiest poses, and coasting would repeat their error for ever.
_COASTING_MEMORY = 0.7
_SLOWEST_CLIMB_M_S, _FEWEST_CLIMBS = 1.0, 4


class Odometry:
    """`method` is one of `methods.METHODS`, a run's folder, or an object of your own; `sensor` is a preset."""

    def __init__(self, method: str | Path | PairMatcher | Tracker = "map", sensor: Sensor | str | None = None) -> None:
        self.status: Status = "ok"
        """Of the last pose: "degenerate" if the scene left a direction open, "coasted" if the scan was of no use."""
        self._sensor = find_sensor(sensor)
        self._tracker = make_tracker(method)
        # Once glibc has freed so large a block, it keeps a scan's scratch memory and does not fault it in afresh.
        np.empty(30 << 20, np.uint8)
        self._time: float | None = None
        self._sweep = Sweep(np.empty((0, 3), np.float32))
        self._estimate = Estimate(np.eye(4), np.zeros(6))
        self._velocity: np.ndarray | None = None
        """A twist a second."""
        self._last_sweep: Sweep | None = None
        """The last one that the tracker took, at `_world_from_last`, `_elapsed_s` ago."""
        self._world_from_last = np.eye(4)
        self._elapsed_s = 0.0
        self._guesses = 0
        """Poses in a row that were not "ok"."""
        self._climbs = 0
        """Poses in a row that rose or fell fast."""

    def step(self, points: np.ndarray, time: float | None = None, point_times: np.ndarray | None = None) -> np.ndarray:
        """The (4, 4) pose of this scan, at mid-sweep, in the frame of the first.

        `points` is (N, 3+), in metres in the sensor's frame. `time` is in seconds and increases; without it, scans
        are 0.1 s apart. `point_times` is (N,), in any unit and from any origin. After an `InputError`, nothing changed.
        """
        sweep = read_sweep(points, point_times, self._sensor)
        period_s = self._advance_clock(time)
        # With no clock, all that is known is that one sweep follows another.
        sweep_s = period_s if time is None and sweep.duration_s else min(sweep.duration_s, period_s)
        prediction = self._predict(sweep_s)
        if estimate := self._track(sweep, prediction, sweep_s):
            self.status = "degenerate" if estimate.degenerate else "ok"
            self._remember(sweep, estimate)
        else:
            estimate = Estimate(prediction.world_from_sensor, prediction.sweep_twist)
            self._coast(sweep, estimate)
        self._sweep, self._estimate = sweep, estimate
        self._guesses = 0 if self.status == "ok" else self._guesses + 1
        return estimate.world_from_sensor.copy()

    @property
    def corrected_points(self) -> np.ndarray:
        """The last scan as (M, 3) float32: cleaned, corrected and deskewed, in the sensor's frame at mid-sweep."""
        return self._sweep.deskewed(self._estimate.sweep_twist).copy()

    def _advance_clock(self, time: float | None) -> float:
        """Returns the seconds since the scan before."""
        try:
            now = float(time) if time is not None else 0.0 if self._time is None else self._time + DEFAULT_PERIOD_S
        except (TypeError, ValueError):
            now = math.nan
        if not math.isfinite(now):
            raise InputError(f"time must be a number of seconds, not {time!r}")
        if self._time is not None and now <= self._time:
            raise InputError(f"time must increase from scan to scan, but {now!r} follows {self._time!r}")
        period_s = DEFAULT_PERIOD_S if self._time is None else min(now - self._time, _LONGEST_GAP_S)
        self._time = now
        self._elapsed_s += period_s
        return period_s

    def _predict(self, sweep_s: float) -> Prediction:
        velocity = np.zeros(6) if self._velocity is None else self._velocity
        is_search_due = self.status == "coasted" or self._guesses % _GUESSES_A_SEARCH == 1
        return Prediction(
            world_from_sensor=advance(self._world_from_last, velocity * self._elapsed_s),
            sweep_twist=velocity * sweep_s,
            world_from_last=self._world_from_last,
            elapsed_s=self._elapsed_s,
            sweep_share=sweep_s / self._elapsed_s,
            velocity_known=self._velocity is not None,
            is_climbing=self._climbs >= _FEWEST_CLIMBS,
            was_degenerate=self.status == "degenerate",
            is_unsure=self._velocity is None or self._elapsed_s > _LONGEST_SURE_GAP_S or is_search_due,
        )

    def _track(self, sweep: Sweep, prediction: Prediction, sweep_s: float) -> Estimate | None:
        if self._last_sweep is None or not (estimate := self._tracker.track(sweep, prediction)):
            return None
        velocity = twist_between(self._world_from_last, estimate.world_from_sensor) / self._elapsed_s
        self._climbs = self._climbs + 1 if abs(velocity[5]) > _SLOWEST_CLIMB_M_S else 0
        if estimate.degenerate and self._velocity is not None:
            velocity[3:] = _COASTING_MEMORY * self._velocity[3:] + (1 - _COASTING_MEMORY) * velocity[3:]
        self._velocity = velocity
        if sweep_s and not prediction.velocity_known:
            # Only now can the first two sweeps be deskewed, so they are matched again.
            prediction = self._predict(sweep_s)
            self._tracker.start(self._last_sweep, Estimate(self._world_from_last, prediction.sweep_twist))
            return self._track(sweep, prediction, sweep_s)
        return estimate

    def _coast(self, sweep: Sweep, estimate: Estimate) -> None:
        # One bad scan should not cost the map. After two, the sensor is somewhere new.
        afresh = self._last_sweep is None or self.status == "coasted"
        is_origin = self._last_sweep is None and self.status != "coasted"
        self.status = "coasted"
        if afresh and self._tracker.start(sweep, estimate):
            self._remember(sweep, estimate)
            if is_origin:
                self.status = "ok"

    def _remember(self, sweep: Sweep, estimate: Estimate) -> None:
        self._last_sweep, self._world_from_last, self._elapsed_s = sweep, estimate.world_from_sensor, 0.0
