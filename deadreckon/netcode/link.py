"""The simulated link from the server to a client, which every method shares."""

from dataclasses import dataclass

import numpy as np

from deadreckon.jit import kernel
from deadreckon.netcode.checks import check_number
from deadreckon.netcode.tracks import Tracks

MAX_DELAY_MS = 10_000


@dataclass(frozen=True)
class Link:
    latency_ms: float = 0.0
    """One way, from the server to the client."""
    jitter_ms: float = 0.0
    """The standard deviation of a normal spread around the latency. No update arrives before it was sent."""
    loss: float = 0.0
    reorder: float = 0.0
    """The share of updates that are held back until the next one has overtaken them."""
    update_hz: float | None = None
    """None sends every tic."""
    uplink_ms: float = 0.0
    """A shot's own travel to the server."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("latency_ms", "jitter_ms", "uplink_ms"):
            check_number(name, getattr(self, name), 0, MAX_DELAY_MS)
        for name in ("loss", "reorder"):
            check_number(name, getattr(self, name), 0, 1)
        if self.update_hz is not None:
            check_number("update_hz", self.update_hz, 0.1)
        check_number("seed", self.seed, whole=True)

    def due(self, tracks: Tracks) -> np.ndarray:
        """(N,) whether the update rate lets each row be sent."""
        if self.update_hz is None:
            return np.ones(len(tracks), dtype=bool)
        slot = np.floor(tracks.age * self.update_hz + 1e-2)  # The margin absorbs times rounded in a file.
        return (np.diff(slot, prepend=-1) != 0) | (tracks.age == 0)

    def carry(self, tracks: Tracks, sent: np.ndarray) -> "Delivery":
        """What becomes of the (N,) `sent` rows. A row's luck depends on its number and the seed alone.

        A segment's first update, which spawns the player, always arrives on time.
        """
        streams = np.random.default_rng(self.seed).spawn(3)
        rows = np.flatnonzero(sent)
        unsure = tracks.age[rows] > 0
        delay_ms = np.full(len(rows), float(self.latency_ms))
        if self.jitter_ms:
            delay_ms = np.maximum(delay_ms + unsure * self.jitter_ms * streams[0].normal(size=len(tracks))[rows], 0)
        arrival = tracks.clock[rows] + delay_ms / 1000
        if self.reorder:
            is_held = unsure & (streams[1].random(len(tracks))[rows] < self.reorder)
            held = np.flatnonzero(is_held[:-1] & unsure[1:])
            arrival[held] = np.maximum(arrival[held], arrival[held + 1] + 1e-3)
        if self.loss:
            kept = ~unsure | (streams[2].random(len(tracks))[rows] >= self.loss)
            rows, arrival = rows[kept], arrival[kept]
        return Delivery(tracks, rows, arrival)


@dataclass(frozen=True, eq=False)
class Delivery:
    tracks: Tracks
    rows: np.ndarray
    """(M,) the rows that arrive, in order of sending."""
    arrival: np.ndarray
    """(M,) when, on the tracks' clock."""

    def newest(self, now: np.ndarray, history: int) -> np.ndarray:
        """(B, history) the newest rows that have arrived by each of the increasing clock times `now`."""
        return _newest_arrived(self.rows, self.arrival, self.tracks.clock, self.tracks.first_row, now, history)

    def waits(self, rows: np.ndarray) -> np.ndarray:
        """Seconds from each row until it, or a later one, has arrived; NaN if none of its segment does."""
        first_at_or_after = np.searchsorted(self.rows, rows)
        soonest = np.append(np.minimum.accumulate(self.arrival[::-1])[::-1], np.nan)[first_at_or_after]
        in_segment = np.append(self.rows, len(self.tracks))[first_at_or_after] <= self.tracks.last_row[rows]
        return np.where(in_segment, soonest - self.tracks.clock[rows], np.nan)


@kernel
def _newest_arrived(
    rows: np.ndarray, arrival: np.ndarray, clock: np.ndarray, first_row: np.ndarray, now: np.ndarray, history: int
) -> np.ndarray:
    newest = np.empty((len(now), history), dtype=np.int64)
    latest, beyond = 0, len(rows)
    while beyond - latest > 1:  # Bisect for the last row sent by now[0]; later samples only move on from it.
        middle = (latest + beyond) // 2
        latest, beyond = (middle, beyond) if clock[rows[middle]] <= now[0] else (latest, middle)
    for sample in range(len(now)):
        deadline = now[sample] + 1e-9
        while latest + 1 < len(rows) and clock[rows[latest + 1]] <= deadline:
            latest += 1
        spawn, update, column = first_row[rows[latest]], latest, history
        while column and rows[update] > spawn:
            if arrival[update] <= deadline:
                column -= 1
                newest[sample, column] = rows[update]
            update -= 1
        for padding in range(column):
            newest[sample, padding] = spawn
    return newest
