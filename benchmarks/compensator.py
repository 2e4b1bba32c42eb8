"""One tick of `observe` and `predict` for 64 players, against a `numpy.polyfit` for each; and the whole command."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.commands import median_seconds
from benchmarks.table import Row, real_data
from deadreckon import Compensator
from deadreckon.netcode.player_files import read_match

_MATCH = "players/doom/dm_2014-10-12_dm17_4p_277bf1.csv"
_PLAYERS, _TICKS, _WARM_UP_TICKS, _LATENCY_S = 64, 240, 40, 0.2

Update = tuple[int, tuple[float, ...], float]
Tick = Callable[[float, list[Update]], object]


def crowd(match: Path) -> list[list[Update]]:
    """For each tick, an update for each player: 64 stretches of a real match, all played at once."""
    tracks = read_match(match)
    starts = np.flatnonzero(tracks.last_row - np.arange(len(tracks)) >= _TICKS)
    starts = np.random.default_rng(0).choice(starts, _PLAYERS, replace=False)
    return [
        [(player, tuple(tracks.position[row].tolist()), float(tracks.yaw[row])) for player, row in enumerate(rows)]
        for rows in starts + np.arange(_TICKS)[:, None]
    ]


def compensated(compensator: Compensator) -> Tick:
    def tick(now: float, updates: list[Update]) -> object:
        for player, position, yaw in updates:
            compensator.observe(player, now, position, yaw)
        return compensator.predict(now + _LATENCY_S)

    return tick


def fitted() -> Tick:
    """A quadratic through each player's last three positions, all axes in one call."""
    times: dict[int, deque] = defaultdict(lambda: deque([-2.0, -1.0], 3))
    positions: dict[int, deque] = defaultdict(lambda: deque([(0.0, 0.0, 0.0)] * 2, 3))
    powers = _LATENCY_S ** np.arange(2, -1, -1)

    def tick(now: float, updates: list[Update]) -> object:
        for player, position, _ in updates:
            times[player].append(now)
            positions[player].append(position)
        return {name: powers @ np.polyfit(np.array(times[name]) - now, positions[name], 2) for name in times}

    return tick


def milliseconds(tick: Tick, ticks: list[list[Update]]) -> float:
    """The median, in CPU time."""
    spent = []
    for number, updates in enumerate(ticks):
        start = time.thread_time()
        tick(number / 35, updates)
        spent.append(time.thread_time() - start)
    return 1000 * float(np.median(spent[_WARM_UP_TICKS:]))


def measure() -> list[Row]:
    match = real_data().resolve() / _MATCH
    ticks, level, rows = crowd(match), match.with_suffix(".wad"), []
    for method, walls in (("forecaster-doom", level), ("forecaster-doom", None), ("physics", level), ("sor", None)):
        ours, peer = milliseconds(compensated(Compensator(method, level=walls)), ticks), milliseconds(fitted(), ticks)
        what = f"ms a tick for {_PLAYERS} players on one core: {method}{' with the level' if walls else ''}"
        rows.append(Row(what, ours, peer, "numpy.polyfit", "≤ 1 and ≤ 0.5× the peer", ours <= min(1, peer / 2)))
    what = "`deadreckon compensate`: 32,784 rows, every method at four latencies, with the report, s"
    [seconds] = median_seconds(["deadreckon", "compensate", match, "--level", level], rounds=3)
    return [*rows, Row(what, seconds)]
