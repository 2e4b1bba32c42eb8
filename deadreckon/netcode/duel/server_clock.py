"""A client's estimate of the server's clock."""

from collections import deque
from statistics import median


class ServerClock:
    """As in NTP, the server is taken to have read its clock halfway through a probe's round trip.

    A probe that was held up on one leg misleads, so only the quicker half of the recent ones count.
    """

    def __init__(self) -> None:
        self._probes: deque[tuple[float, float]] = deque(maxlen=256)
        self.offset_s = 0.0
        """Add it to the client's clock to get the server's."""

    @property
    def is_set(self) -> bool:
        return len(self._probes) >= 8

    def add(self, asked_at: float, server_time: float, answered_at: float) -> None:
        self._probes.append((answered_at - asked_at, server_time - (asked_at + answered_at) / 2))
        quicker = sorted(self._probes)[: (len(self._probes) + 1) // 2]
        self.offset_s = median(offset for _, offset in quicker)
