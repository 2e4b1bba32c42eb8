"""The rules of the duel: where commands move the players, and what their shots hit."""

from collections.abc import Callable, Sequence

import numpy as np

from deadreckon.netcode.duel.body import RELOAD_TICS
from deadreckon.netcode.duel.history import History, Sighting, Stint
from deadreckon.netcode.duel.packets import Command, Mode
from deadreckon.netcode.movement import TICS_PER_SECOND, facing, to_points, wrap_degrees
from deadreckon.netcode.remedies import Rewind

Judge = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""`Arena.shoot`, or `geometric_hits`."""

HELD_TICS = 10
"""For how long keys stay pressed when no newer command comes."""
_TRUSTED_S = 3 / TICS_PER_SECOND
"""A frame falls between tics, so its own time is taken, but only this far back: any more would be a rewind."""


class Referee:
    def __init__(self, judge: Judge) -> None:
        self.history = History()
        self.shots, self.hits = [0, 0], [0, 0]
        self._judge = judge
        self._held: list[tuple[int, Command] | None] = [None, None]
        self._reloaded_at = [0, 0]

    def step(self, commands: Sequence[Sequence[Command]]) -> None:
        """Move both players by a tic, each by the newest of its commands."""
        tic = self.history.tic + 1
        for seat, path in enumerate(self.history.paths):
            if commands[seat]:
                self._held[seat] = tic, commands[seat][-1]
            body, held = path.bodies[-1], self._held[seat]
            forward, side, yaw = 0.0, 0.0, body.yaw
            if held and tic - held[0] < HELD_TICS:
                forward, side, yaw = held[1].forward, held[1].side, held[1].yaw
            path.bodies.append(body.after(forward, side, yaw))
            path.keys.append((forward, side, float(wrap_degrees(np.asarray(yaw - body.yaw)))))

    def score(self, stint: Stint, command: Command) -> None:
        """Judge a frame, and its shot, just after the step that took its command."""
        tic, seat = self.history.tic, stint.seat
        own, opponent = self.history.paths[seat], self.history.paths[1 - seat]
        now, seen_at = tic / TICS_PER_SECOND, command.seen_tic / TICS_PER_SECOND
        if stint.mode == Mode.WAIT:
            time, row = (tic - 1) / TICS_PER_SECOND, tic - 1
        else:
            time = min(max(command.time, now - _TRUSTED_S), now)
            row = round((time - (stint.link.latency_ms + stint.link.uplink_ms) / 1000) * TICS_PER_SECOND)
        true = judged = opponent.position_at(time)
        if stint.mode == Mode.REWIND:
            judged = opponent.position_at(min(max(seen_at, time - Rewind.max_rewind_ms / 1000), time))
        drawn, late = complex(command.drawn_x, command.drawn_y), opponent.position_at(seen_at)
        stint.sightings.append(Sighting(row, drawn, late, true, judged, command.measured_latency_ms))

        fired_tic = min(max(command.tic, tic - HELD_TICS), tic)
        if command.fire and fired_tic >= self._reloaded_at[seat]:
            self._reloaded_at[seat] = fired_tic + RELOAD_TICS
            origin = own.bodies[max(fired_tic - 1, 0)].position  # As in Doom, a tic's shot comes before its move.
            shooter, aim, target = to_points(np.array([[origin], [origin + facing(command.yaw)], [judged]]))
            hit = int(self._judge(shooter, aim, target)[0])
            self.shots[seat], stint.shots = self.shots[seat] + 1, stint.shots + 1
            self.hits[seat], stint.hits = self.hits[seat] + hit, stint.hits + hit
