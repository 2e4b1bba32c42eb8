"""The simulated link, packet by packet, between the server and one client."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np

from deadreckon.netcode.duel.history import PlayerPath
from deadreckon.netcode.link import Link
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.predictor import Predictor
from deadreckon.netcode.tracks import Tracks

_DRAWN = 4096
"""Packets whose luck is drawn at once. After that many it repeats."""


class Lane:
    """Each snapshot meets the luck that the offline scorer gives the same tic, on the same `link`."""

    def __init__(self, link: Link, sender: Predictor | None) -> None:
        self.snapshot_delays = _delays(link)
        self.probe_delays = _delays(replace(link, loss=0, seed=link.seed + 2**32))
        self.echo_delays = _delays(replace(link, seed=link.seed + 2**33))
        self._sender = sender
        self._last_sent_tic: int | None = None

    def update(self, path: PlayerPath) -> tuple[bool, np.ndarray | None]:
        """Whether the method's sender transmits the path's newest tic, and any (2, 2) motion that it adds."""
        if self._sender is None:
            return True, None
        tic = len(path.bodies) - 1
        since = tic if self._last_sent_tic is None else self._last_sent_tic
        first = max(since - self._sender.history, 0)
        sent, motion = self._sender.send(path.tracks(first), np.arange(first, tic + 1) >= since)
        if sent[-1]:
            self._last_sent_tic = tic
        return bool(sent[-1]), None if motion is None else motion[-1]


def _delays(link: Link) -> Iterator[float]:
    """Seconds for each packet in turn; infinite for a lost one."""
    tracks = Tracks(np.arange(_DRAWN) / TICS_PER_SECOND, np.zeros((_DRAWN, 2)), np.zeros(_DRAWN), np.array([_DRAWN]))
    delivery = link.carry(tracks, np.ones(_DRAWN, dtype=bool))
    delays = np.full(_DRAWN, np.inf)
    delays[delivery.rows] = delivery.arrival - tracks.clock[delivery.rows]
    return cycle(delays.tolist())
