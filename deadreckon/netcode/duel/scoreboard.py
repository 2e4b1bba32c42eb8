"""Hit rate and error for each method tried, as played and as the offline scorer finds them on the same run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deadreckon.netcode.duel.history import SEATS, History, Sighting, Stint
from deadreckon.netcode.duel.menu import Menu
from deadreckon.netcode.duel.packets import Mode
from deadreckon.netcode.hits import geometric_hits
from deadreckon.netcode.methods import make_method
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.scoring import score

SETTLING_TICS = 18
"""After a switch, updates from before it are still in the method's window, so no error is taken for half a second."""


@dataclass(frozen=True, eq=False)
class Entry:
    """All that one player played with the same method and link."""

    figures: dict[str, Any]
    stints: Sequence[Stint]


def scoreboard(history: History, menu: Menu) -> list[Entry]:
    """For the host, and for an opponent who is a person and has fired."""
    seats = {0} | {stint.seat for stint in history.stints if stint.shots and stint.settings.person}
    groups = defaultdict(list)
    for stint in history.stints:
        if stint.sightings and stint.seat in seats:
            groups[stint.seat, stint.method, replace(stint.link, seed=0), stint.is_blended].append(stint)
    entries = [Entry(_figures(history, stints, menu), stints) for stints in groups.values()]
    shown = [entry for entry in entries if entry.figures["error"] is not None or entry.figures["shots"]]
    return sorted(shown, key=lambda entry: entry.stints[0].seat)


def summary(history: History, entries: Sequence[Entry]) -> dict[str, Any]:
    """The host's figures over the whole duel, and how well the duel kept time."""
    own = [entry.figures for entry in entries if entry.figures["player"] == SEATS[0]]
    shots, hits = (sum(figures[name] for figures in own) for name in ("shots", "hits"))
    rates = {"server": history.tic / history.seconds}
    for seat, name in enumerate(SEATS):
        beats = sum(stint.beats for stint in history.stints if stint.seat == seat)
        rates[name] = TICS_PER_SECOND * history.frames[seat] / max(beats, 1)
    return {
        **{name: _pooled(own, name) for name in ("error", "offline_error")},
        "hit_rate": hits / shots if shots else None,
        "shots": shots,
        **{name: _pooled(own, name) for name in ("latency_ms", "measured_latency_ms")},
        "tics_per_second": min(rates.values()),
        "tics_per_second_by_process": rates,
        "seconds": history.seconds,
        "dropped_packets": history.dropped_packets,
        "scoreboard": [entry.figures for entry in entries],
    }


def settled(stint: Stint) -> list[Sighting]:
    first = stint.first_tic + (0 if stint.mode == Mode.WAIT else SETTLING_TICS)
    return [sighting for sighting in stint.sightings if sighting.row >= first]


def _figures(history: History, stints: Sequence[Stint], menu: Menu) -> dict[str, Any]:
    first, sightings = stints[0], [sighting for stint in stints for sighting in settled(stint)]
    shots, hits, beats, tics = (sum(getattr(s, name) for s in stints) for name in ("shots", "hits", "beats", "tics"))
    errors = [sighting.error for sighting in sightings]
    can_rerun = not first.is_blended and (first.mode != Mode.PLAIN or first.method in menu)
    offline = [_offline(history, stint, menu) for stint in stints if can_rerun and settled(stint)]
    return {
        "player": SEATS[first.seat],
        "method": first.method,
        "blended": first.is_blended,
        **{name: getattr(first.link, name) for name in ("latency_ms", "jitter_ms", "loss", "uplink_ms")},
        "measured_latency_ms": float(np.median([s.measured_latency_ms for s in sightings])) if errors else None,
        "seconds": beats / TICS_PER_SECOND,
        "samples": len(errors),
        "error": _mean(errors),
        "error_p95": float(np.quantile(errors, 0.95)) if errors else None,
        "offline_error": _mean(error for stint_errors, _ in offline for error in stint_errors),
        "shots": shots,
        "hits": hits,
        "hit_rate": hits / shots if shots else None,
        "offline_hit_rate": _mean(hit for _, stint_hits in offline for hit in stint_hits),
        "rewind_distance": _mean(abs(sighting.judged - sighting.true) for sighting in sightings),
        "added_delay_ms": 1000 * beats / tics / TICS_PER_SECOND if first.mode == Mode.WAIT else 0.0,
    }


def _offline(history: History, stint: Stint, menu: Menu) -> tuple[np.ndarray, np.ndarray]:
    """The scorer's error at each of the stint's settled tics, and whether a perfect aim would have hit there."""
    rows = [sighting.row - stint.first_tic for sighting in settled(stint)]
    flight_tics = int(np.ceil((stint.link.latency_ms + stint.link.uplink_ms) / 1000 * TICS_PER_SECOND))
    span = stint.first_tic, stint.first_tic + max(rows) + flight_tics + 1
    tracks, shooter = history.paths[1 - stint.seat].tracks(*span), history.paths[stint.seat].poses(*span)
    if len(tracks) <= flight_tics:
        return np.empty(0), np.empty(0)
    menu.recorded_viewers = shooter
    method = menu.compensator(stint.method).guarded if stint.mode == Mode.PLAIN else make_method(stint.method)
    outcome = score(tracks, stint.link, method)
    kept = (min(rows) <= outcome.rows) & (outcome.rows <= max(rows))
    fired_from = shooter[np.minimum(outcome.rows + flight_tics, len(shooter) - 1)]
    return outcome.errors[kept], geometric_hits(fired_from, outcome.estimate, outcome.judged)[kept]


def _mean(values: Iterable[float]) -> float | None:
    return float(np.mean(listed)) if (listed := list(values)) else None


def _pooled(rows: Sequence[dict[str, Any]], name: str) -> float | None:
    if not (known := [row for row in rows if row[name] is not None and row["samples"]]):
        return None
    return float(np.average([row[name] for row in known], weights=[row["samples"] for row in known]))
