"""The one scorer: play tracks through a link to a method, and keep where it aimed and where the target was."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from deadreckon.errors import InputError
from deadreckon.netcode.link import Link
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.remedies import Rewind, Wait
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

_BATCH = 4096


@dataclass(frozen=True, eq=False)
class Outcome:
    """A sample for each row of the tracks, taken one latency after it. The samples are the same for every method."""

    rows: np.ndarray
    """(B,) in the tracks."""
    episode: np.ndarray
    """(B,) their segments."""
    late: np.ndarray
    """(B, D) the last position received."""
    estimate: np.ndarray
    """(B, D) where the client draws the target, and aims."""
    true: np.ndarray
    """(B, D) where the target is when the shot reaches the server."""
    judged: np.ndarray
    """(B, D) where the server takes it to be, which differs only if it rewinds."""
    messages_per_s: float
    added_delay_ms: float
    """What the method makes every player wait."""

    @property
    def errors(self) -> np.ndarray:
        return horizontal_distance(self.estimate, self.judged)


def score(tracks: Tracks, link: Link, method: Predictor, warm_up_s: float = 0.0) -> Outcome:
    """No sample is taken in a segment's first `warm_up_s`, nor where the shot would land after its end."""
    if method.needs_yaw and np.isnan(tracks.yaw).any():
        raise InputError("this method needs each player's yaw, which the tracks lack")
    latency, uplink = link.latency_ms / 1000, link.uplink_ms / 1000
    lands_in_time = tracks.clock + latency + uplink <= tracks.clock[tracks.last_row] + 1e-9
    rows = np.flatnonzero(lands_in_time & (tracks.age >= warm_up_s))
    if not len(rows):
        raise InputError(f"no track is long enough to be scored at a latency of {link.latency_ms:g} ms")
    now = tracks.clock[rows] + latency

    sent, motion = method.send(tracks, link.due(tracks))
    delivery = link.carry(tracks, sent)
    known = method.receive(tracks, delivery.rows)
    estimate, seen = np.empty((len(rows), tracks.position.shape[1])), np.empty_like(rows)
    for batch in (slice(start, start + _BATCH) for start in range(0, len(rows), _BATCH)):
        arrived = delivery.newest(now[batch], method.history)
        seen[batch] = arrived[:, -1]
        horizon = np.maximum(now[batch] + uplink - tracks.clock[seen[batch]], 0)
        estimate[batch] = method(Window.of_rows(known, arrived, motion), horizon)

    late = tracks.position.take(seen, axis=0)
    true = judged = tracks.position_at(now + uplink)
    added_delay_ms = 0.0
    if isinstance(method, Rewind):
        judged = tracks.position_at(np.maximum(tracks.clock[seen], now + uplink - method.max_rewind_ms / 1000))
    elif isinstance(method, Wait):
        true = judged = late
        added_delay_ms = 1000 * float(np.nanmean(delivery.waits(np.union1d(rows, seen))) + uplink)
    seconds = float(tracks.durations_s.sum())
    messages_per_s = (int(sent.sum()) - len(tracks.lengths)) / seconds if seconds else 0.0
    return Outcome(rows, tracks.segment[rows], late, estimate, true, judged, messages_per_s, added_delay_ms)


def errors_by_history(
    make: Callable[[int], Predictor], histories: Iterable[int], tracks: Tracks, link: Link, warm_up_s: float = 0.0
) -> dict[int, float]:
    """The mean error of `make(H)` for each H. Give it validation tracks if an H is to be picked from it."""
    return {history: float(score(tracks, link, make(history), warm_up_s).errors.mean()) for history in histories}


def horizontal_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.hypot(a[:, 0] - b[:, 0], a[:, 1] - b[:, 1])
