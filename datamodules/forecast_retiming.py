"""The same play as other servers would have recorded it, for a game whose updates come at no fixed rate.

Without this, a network tells matches apart by their rate, and learns one match's habits for each.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.interpolate import Akima1DInterpolator

from deadreckon.netcode.tracks import Tracks

_UNEVEN, _WIDEST_RANGE = 1.1, 4
_ROUNDING_S = 0.0015
"""A steady tick's gaps differ by less than this when its stamps are whole milliseconds."""
_RATE_MARGIN = 1.15
_LATE_FRAME = 0.6
"""The most by which a gap exceeds the shortest, as a share of it."""
_STAMP_ERROR_S = 0.00125


def uneven_gaps(matches: Sequence[Tracks]) -> tuple[float, float] | None:
    """About the shortest and the longest seconds between updates; None if the game ticks steadily."""
    gaps = np.concatenate([np.diff(tracks.time)[tracks.age[1:] > 0] for tracks in matches])
    if not len(gaps):
        return None
    short, long = np.quantile(gaps, [0.1, 0.9])
    short = max(short, long / _WIDEST_RANGE)  # Updates that come in bursts are no sign of such a rate.
    is_uneven = long > max(_UNEVEN * short, short + _ROUNDING_S)
    return (short / _RATE_MARGIN, long * _RATE_MARGIN) if is_uneven else None


def retimed(tracks: Tracks, gap_s: float, rng: np.random.Generator) -> Tracks:
    """Updates about `gap_s` apart, each stamped slightly wrongly."""
    lengths = (tracks.durations_s / gap_s).astype(int) + 1
    segment = np.repeat(np.arange(len(lengths)), lengths)
    first = tracks.starts[segment]
    ages = np.cumsum(1 + _LATE_FRAME * rng.random(len(segment)) ** 3) * gap_s / (1 + _LATE_FRAME / 4)
    ages -= ages[np.cumsum(lengths) - lengths][segment]
    kept = ages <= tracks.durations_s[segment]
    segment, first, ages = segment[kept], first[kept], ages[kept]

    errors = rng.laplace(size=len(ages)) * rng.exponential(_STAMP_ERROR_S, len(lengths))[segment]
    clock = tracks.clock[first] + ages
    moments = (clock + errors.clip(-0.4 * gap_s, 0.4 * gap_s)).clip(clock - ages, tracks.clock[tracks.last_row[first]])
    rows = tracks.clock.searchsorted(moments, "right") - 1
    has_yaw = ~np.isnan(tracks.yaw)
    columns = np.column_stack([tracks.position, np.unwrap(np.nan_to_num(tracks.yaw), period=360)])
    values = Akima1DInterpolator(tracks.clock, columns, method="makima")(moments)
    return replace(
        tracks,
        time=tracks.time[first] + ages,
        position=np.ascontiguousarray(values[:, :-1]),
        yaw=np.where(has_yaw[rows] & has_yaw[np.minimum(rows + 1, tracks.last_row[rows])], values[:, -1], np.nan),
        lengths=np.bincount(segment),
        keys=None,
        shooter=None,
        others=None if tracks.others is None else tracks.others[rows],
    )
