"""The server's remedies. The client aims at what it last saw, and the server makes that the truth, at a cost."""

from dataclasses import dataclass

from deadreckon.netcode.checks import check_number
from deadreckon.netcode.predictor import NoCompensation


@dataclass
class Rewind(NoCompensation):
    """A shot is judged against where the target was when the shooter saw it, so it is hit where it no longer is."""

    max_rewind_ms: float = 1000.0

    def __post_init__(self) -> None:
        check_number("max_rewind_ms", self.max_rewind_ms)


class Wait(NoCompensation):
    """The server steps only when the slowest player has answered, so everyone feels that player's latency."""
