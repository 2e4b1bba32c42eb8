"""Where to draw the opponent: all that a game needs of `Compensator` and `Smoother`."""

from collections import deque

from deadreckon.netcode.compensator import Compensator
from deadreckon.netcode.duel.body import Body
from deadreckon.netcode.duel.packets import Snapshot
from deadreckon.netcode.movement import TICS_PER_SECOND
from deadreckon.netcode.smoother import Smoother
from deadreckon.netcode.window import MAX_HISTORY

_NAME = "opponent"


class OpponentView:
    def __init__(self, compensator: Compensator) -> None:
        self._compensator, self._smoother = compensator, Smoother(compensator)
        self._updates: deque[Snapshot] = deque(maxlen=MAX_HISTORY)
        self.newest_tic, self._yaw = -1, 0.0

    @property
    def is_known(self) -> bool:
        return bool(self._updates)

    def receive(self, update: Snapshot) -> None:
        """Whenever a packet comes, however late or out of order."""
        self._updates.append(update)
        self._observe(update)
        if update.tic > self.newest_tic:
            self.newest_tic, self._yaw = update.tic, update.opponent_yaw

    def body_at(self, time: float, smooth: bool) -> Body:
        """Once a frame. `time` is the server's, at which a shot fired now would be judged."""
        x, y = (self._smoother if smooth else self._compensator).predict(time)[_NAME]
        return Body(complex(x, y), self._yaw)

    def use(self, compensator: Compensator) -> None:
        """Switch method in mid-game."""
        if compensator is not self._compensator:
            self._compensator.forget(_NAME)
            self._compensator, self._smoother = compensator, Smoother(compensator)
            for update in self._updates:
                self._observe(update)

    def _observe(self, update: Snapshot) -> None:
        self._compensator.observe(
            _NAME,
            time=update.tic / TICS_PER_SECOND,
            position=(update.opponent_x, update.opponent_y),
            yaw=update.opponent_yaw,
            velocity=(update.velocity_x, update.velocity_y) if update.has_motion else None,
            acceleration=(update.acceleration_x, update.acceleration_y) if update.has_motion else None,
        )
