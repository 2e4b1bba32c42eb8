"""What a player's own updates tell: its motion over past spans of time, whatever their rate, and the keys it holds."""

import numpy as np
import torch
from torch import Tensor, nn

from deadreckon.netcode.forecast.inputs import HISTORY, TIC_S
from deadreckon.netcode.forecast.layout import (
    SIGNS,
    Constants,
    Feature,
    between,
    flat,
    into_frame,
    joined,
    less_the_next,
    soften,
    squared,
)
from deadreckon.netcode.movement import FRICTION

_LAGS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 23])
"""In tics, the ends of the spans over which past motion is averaged."""
_SPANS, _STEPS = len(_LAGS) - 1, 3
MOTIONS = _SPANS + _STEPS
"""The spans, and then the last steps from update to update as they came; each newest first."""
_STRONGEST_KEYS = 1.6
"""A thrust that would settle at more than this many usual speeds was a wall or a blow."""
_MAP_UNITS_A_TIC = 16.6
"""Doom's usual speed, which sets how finely vertical motion is read."""


class OwnMotion(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths, steps, changes = np.diff(_LAGS), np.diff(np.eye(HISTORY), axis=0), _SPANS - 1
        kept = FRICTION ** np.diff(_LAGS[1:] - widths / 2)[:, None]
        turn_since = np.tri(_SPANS, k=-1) + np.diag(0.5 - 0.5 / widths)
        self.the = Constants(
            lags=_LAGS[:, None, None] * TIC_S,
            steps=steps,
            running_turn=np.tri(HISTORY, HISTORY - 1, k=-1) * 2 * np.pi,
            last_steps=steps[::-1][:_STEPS],
            spans=less_the_next(_SPANS, len(_LAGS)),
            per_width=1 / (np.append(widths, np.ones(_STEPS))[:, None] * TIC_S),
            signs=SIGNS,
            next_motion=np.eye(MOTIONS, k=1) * SIGNS * 8,
            climbs=np.eye(6, MOTIONS) * 6,
            climb_changes=less_the_next(3, MOTIONS) * _MAP_UNITS_A_TIC,
            changes=less_the_next(changes, MOTIONS),
            thrust_of_change=kept / (1 - kept),
            # From the turn in each span to the turn since each thrust was given.
            turn_since=-turn_since[:-1] @ np.eye(_SPANS, MOTIONS),
            key_changes=less_the_next(changes, changes),
            recency=8.0 ** -np.arange(changes)[:, None],
            age=np.log1p(_LAGS[None, :changes]),
        )

    def sums(self, offset: Tensor, yaw: Tensor) -> Tensor:
        """(5, MOTIONS, B) the change in yaw, x, y, z and time, from (4, HISTORY, B) and (HISTORY, B)."""
        the, time = self.the, offset[3]
        turns = (yaw[1:] - yaw[:-1]) * (1 / 360)
        turns = (turns - turns.round()).masked_fill(turns.isnan(), 0)
        rows = torch.cat([(the.running_turn @ turns)[None], offset])
        # A lag reaches back over a whole step, a share of it, or none.
        steps_back = ((time[1:] + the.lags) * (the.steps @ time).clamp(min=1e-9).reciprocal()).clamp(0, 1).sum(1)
        return joined(the.spans @ between(rows, HISTORY - 1 - steps_back[None]), the.last_steps @ rows)

    def features(self, velocities: Tensor, pace: Tensor, turn: Tensor, climb: Tensor, covered: Tensor) -> list[Feature]:
        the, ways = self.the, velocities / (pace + 0.02)
        # How the course bends. Unlike a speed, it does not suffer from time stamps that are slightly off.
        curl = (ways * (the.next_motion @ ways.flip(0))).sum(0, keepdim=True)
        return [
            Feature(flat(velocities), 1.5),
            Feature(pace[:, :2]),
            Feature(flat(ways[:, ::_SPANS])),
            Feature(soften(joined(turn * 0.7, the.climbs @ climb, curl)).clamp(-4, 4)),
            Feature((the.climb_changes @ climb).clamp(-1.5, 1.5)),
            Feature((covered * the.per_width).clamp(max=5) - 1),
        ]

    def keys(self, velocities: Tensor, turned: Tensor, climb: Tensor, covered: Tensor) -> tuple[Tensor, list[Feature]]:
        """The thrust that explains each change of velocity, in the frame that the player then had, is the keys held.

        Gives the newest as the (2, 1, B) velocity at which it would settle.
        """
        the, changes = self.the, _SPANS - 1
        change = (the.changes @ velocities) * (covered[:, 1:_SPANS] > 0.01 * TIC_S)
        back = the.turn_since @ turned
        keys = into_frame(velocities[:, :changes] + change * the.thrust_of_change, back.cos(), back.sin() * the.signs)
        strength = squared(keys).sqrt() * (1 / _STRONGEST_KEYS)
        by_keys = strength < 1
        keys = keys / strength.clamp(min=1)
        # In the air or against a wall the keys do not show, and the last that did are the best guess.
        falling = (squared(change) < 0.002**2) & (climb[:, :changes] < 0)
        steady = squared(the.key_changes @ keys) < 0.03**2
        shown = by_keys & ~falling
        weights = torch.cat([shown, shown & steady]) * the.recency
        weights = weights / weights.sum(1, keepdim=True).clamp(min=1e-10)  # Added, the exporter would take it for 0.
        features = [
            Feature(flat(joined(keys, (keys[:, None] * weights).sum(2))), 1.5),
            Feature(joined(falling[:, :2], steady[:, :1]).float(), 1.5),
            Feature(flat(the.age @ weights)),
            Feature(strength[:, :4].clamp(max=2), _STRONGEST_KEYS),
        ]
        return torch.where(by_keys[:, :1], keys[:, :1], velocities[:, :1]), features
