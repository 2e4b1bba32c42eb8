"""What the forecaster learns from: windows of updates that came through a link, and the path that followed each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from datamodules.forecast_retiming import retimed, uneven_gaps
from deadreckon.errors import InputError
from deadreckon.netcode.forecast.inputs import HISTORY, KNOTS_S, level_inputs, motion_inputs
from deadreckon.netcode.forecast.trails import TRAILS_SHAPE, Trails
from deadreckon.netcode.level import BEARINGS, Level
from deadreckon.netcode.link import Link
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

CLEAN_LINK = {Link(): 1.0}
TRAINING_LINKS = CLEAN_LINK | {
    Link(100, jitter_ms=20, loss=0.1): 0.2,
    Link(100, jitter_ms=40, loss=0.3, reorder=0.05): 0.03,
    Link(100, jitter_ms=20, loss=0.05, update_hz=20): 0.04,
    Link(100, jitter_ms=20, loss=0.05, update_hz=10): 0.04,
    Link(100, update_hz=5): 0.015,
}
"""Each with the share of the rows at which it is sampled."""
_WITHHELD = {
    "walls": (0.0, 0.09),
    "yaw": (0.05, 0.12),
    "height": (0.10, 0.14),
    "floors": (0.0, 0.16),
    "others": (0.07, 0.11),
}
"""An input is withheld from the samples whose draw, from 0 to 1, lies in its range. Most thus have everything."""
_MAX_SAMPLES = 1_000_000
_RETIMINGS, _MOST_RETIMED_ROWS = 10, 2_500_000
_RETIMED_SAMPLES_A_SECOND, _SHARE_AS_RECORDED = 11, 0.25
_FAINTEST_TRAILS, _TRAIL_STRETCH_S = 0.07, 3.0
_MIRROR_Y = np.array([1, -1, 1, -1], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Match:
    name: str
    tracks: Tracks
    level: Level | None = None
    share: float = 1.0
    """Of its rows, at which samples are taken."""
    trail_share: float = 1.0
    """Of its play, which leaves trails. With less, it looks as it would early on, or with fewer players."""


def with_retimings(matches: Sequence[Match], seed: int) -> list[Match]:
    """If the game's rate varies, each match several times over, at rates across that range."""
    rng, gaps = np.random.default_rng(seed), uneven_gaps([match.tracks for match in matches])
    if not gaps:
        return list(matches)
    seconds = sum(match.tracks.durations_s.sum() for match in matches)
    copies = min(_RETIMINGS, int(_MOST_RETIMED_ROWS / np.mean(seconds / np.geomspace(*gaps, _RETIMINGS))))
    if copies < 2:
        return list(matches)
    return [replace(match, share=_SHARE_AS_RECORDED) for match in matches] + [
        Match(
            match.name, retimed(match.tracks, gap_s, rng), match.level, _RETIMED_SAMPLES_A_SECOND * gap_s, trail_share
        )
        for match in matches
        if len(match.tracks) > HISTORY
        for gap_s, trail_share in zip(
            np.geomspace(*gaps, copies), rng.permutation(np.geomspace(_FAINTEST_TRAILS, 1, copies)), strict=True
        )
    ]


class Samples:
    def __init__(
        self,
        matches: Sequence[Match],
        links: dict[Link, float],
        body_radius: float,
        usual_speed: float,
        seed: int,
        with_trails: bool = False,
    ) -> None:
        rng = np.random.default_rng(seed)
        self._tracks = Tracks.joined([match.tracks for match in matches])
        thinning = min(_MAX_SAMPLES / sum(len(match.tracks) * match.share for match in matches), 1)
        parts, first_row = [], 0
        for match in matches:
            tracks = match.tracks
            arrivals = [_arrived(tracks, link, share * match.share * thinning, rng) for link, share in links.items()]
            rows = np.vstack([windows for windows, _ in arrivals])
            later = tracks.clock[rows[:, -1], None] + KNOTS_S
            path = tracks.position_at(later.ravel()).reshape(*later.shape, tracks.position.shape[1])
            path -= tracks.position[rows[:, -1:]]
            path[later > tracks.clock[tracks.last_row[rows[:, -1:]]] + 1e-4] = np.nan
            parts.append(
                {"rows": (rows + first_row).astype(np.int32), "path": path[..., :2].astype(np.float32)}
                | level_inputs(Window.of_rows(tracks, rows[:, -2:]), match.level, body_radius, usual_speed)
            )
            if with_trails:
                stretch = (tracks.clock / _TRAIL_STRETCH_S).astype(int)
                marking = (rng.random(stretch[-1] + 1) < match.trail_share)[stretch]
                seen = [
                    Trails(usual_speed).through_match(tracks, delivered, marking)[windows[:, -1]]
                    for windows, delivered in arrivals
                ]
                parts[-1]["trails"] = np.concatenate(seen)
            first_row += len(tracks)
        self._columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if np.isnan(self._columns["path"][:, KNOTS_S.searchsorted(0.199)]).all():
            raise InputError(f"{matches[0].name}: too little play to train and validate on; give at least some seconds")

    def __len__(self) -> int:
        return len(self._columns["rows"])

    def draw(self, count: int, rng: np.random.Generator, repeats: bool = True) -> dict[str, np.ndarray]:
        """The network's inputs, and under `path` the (B, K, 2) true displacements: NaN after a segment's end."""
        chosen = rng.choice(len(self), count, repeats)
        batch = {name: column.take(chosen, axis=0) for name, column in self._columns.items()}
        return motion_inputs(Window.of_rows(self._tracks, batch.pop("rows"))) | batch


def augment(batch: dict[str, np.ndarray], rng: np.random.Generator) -> None:
    """Mirror every other sample, and withhold from some the inputs that a game may not give."""
    mirrored = {name: values[::2] for name, values in batch.items()}
    mirrored["offset"][:, 1] *= -1
    mirrored["path"][..., 1] *= -1
    mirrored["yaw"] *= -1
    mirrored["others"] *= _MIRROR_Y
    mirrored["clearance"][:] = mirrored["clearance"][:, -np.arange(BEARINGS)]
    mirrored["trails"][:] = mirrored["trails"][..., -np.arange(TRAILS_SHAPE[1])]
    draws = rng.random(len(batch["path"]))
    without = {name: (low <= draws) & (draws < high) for name, (low, high) in _WITHHELD.items()}
    batch["offset"][without["height"], 2] = 0
    for name, values in (("walls", "clearance"), ("floors", "floor"), ("yaw", "yaw"), ("others", "others")):
        batch[values][without[name]] = np.nan


def _arrived(tracks: Tracks, link: Link, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(B, HISTORY) what a client holds one latency after each of a share of the rows, and all the rows that it gets."""
    rows = np.flatnonzero((rng.random(len(tracks)) < share) & (tracks.last_row > np.arange(len(tracks))))
    delivery = replace(link, seed=int(rng.integers(2**31))).carry(tracks, link.due(tracks))
    if not len(rows):
        return np.empty((0, HISTORY), dtype=np.int64), delivery.rows
    return delivery.newest(tracks.clock[rows] + link.latency_ms / 1000, HISTORY), delivery.rows
