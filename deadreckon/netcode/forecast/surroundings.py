"""What lies around a player: walls, floors and other players."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from deadreckon.netcode.forecast.inputs import FLOOR_TIMES_S, KNOTS_S, REACH_S, TIC_S
from deadreckon.netcode.forecast.layout import (
    Constants,
    Feature,
    between,
    flat,
    joined,
    less_the_next,
    out_of_frame,
    soften,
    squared,
)
from deadreckon.netcode.level import BEARINGS
from deadreckon.netcode.others import NEAREST

SLIDE_KNOTS = [1, 3, 5, 7]
"""Where the roll-out is checked against the walls."""
_AROUND_HEADING = np.arange(0, BEARINGS, 2)
_AROUND_COURSE = np.array([-16, -10, -6, -3, -1.5, 0, 1.5, 3, 6, 10, 16])
_BEARING = 2 * math.pi / BEARINGS


class Walls(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        turns = _AROUND_HEADING * _BEARING
        looks = [len(_AROUND_HEADING), len(_AROUND_COURSE), *[1] * NEAREST]
        around = np.eye(len(_AROUND_HEADING))
        self.the = Constants(
            slide_knots=np.eye(len(KNOTS_S))[SLIDE_KNOTS],
            per_slide_knot=1 / KNOTS_S[SLIDE_KNOTS, None],
            rays=np.stack([np.cos(turns), np.sin(turns)]),
            looks=np.repeat(np.eye(len(looks)), looks, axis=0) / (2 * math.pi),
            look_turns=np.concatenate([_AROUND_HEADING, _AROUND_COURSE, np.zeros(NEAREST)])[:, None] / BEARINGS,
            near_and_far=np.vstack([around * -12, around[::2] * -3]),
        )

    def look(self, room: Tensor, angles: Tensor, pace: Tensor) -> tuple[Feature, Tensor]:
        """`angles` are the heading, the course and those to the others. Also gives the room towards the others."""
        the, room = self.the, room.T[None]
        turns = the.looks @ angles + the.look_turns
        around, ahead, to_others = between(joined(room, room[:, :1]), (turns - turns.floor()) * BEARINGS).split(
            [len(_AROUND_HEADING), len(_AROUND_COURSE), NEAREST], dim=1
        )
        return Feature(joined(the.near_and_far @ around, ahead / (pace * -0.25 - 0.0125)).exp(), 2), to_others

    def slide(self, roll_out: Tensor, room: Tensor, heading: Tensor, cos: Tensor, sines: Tensor) -> Tensor:
        """From wished places to the nearest that can be reached, as a flat wall would slide the player.

        Every other bearing is enough for this.
        """
        wish = self.the.slide_knots @ roll_out
        along = out_of_frame(wish, cos, sines).permute(1, 2, 0) @ self.the.rays
        reached = torch.minimum(along.relu(), room[:, ::2])
        best = (reached * (along + along - reached)).argmax(2)
        bearing = best * (2 * _BEARING) - heading
        change = torch.cat([bearing.cos(), bearing.sin()]) * reached.gather(2, best[..., None])[..., 0] - wish
        return change * ((squared(change) > 0.01 * squared(wish)) * self.the.per_slide_knot)


class Floor(nn.Module):
    """Where the floor drops, and how long a fall would last. Only a .wad has floors, so these are Doom's units."""

    def __init__(self) -> None:
        super().__init__()
        tics = FLOOR_TIMES_S / TIC_S
        steps = less_the_next(len(tics) - 1, len(tics))
        falls = np.append(np.zeros(len(steps)), tics)[:, None]
        self.the = Constants(
            of_height=np.vstack([steps / 6, -np.eye(len(tics)) / 3]),
            of_climb=falls * TIC_S / 3,
            fallen=falls * (falls + 1) / 6,
        )

    def forward(self, height: Tensor, climb: Tensor, speed: Tensor) -> list[Feature]:
        the, height = self.the, (height * (height < 48)).clamp(min=-200)
        drops = the.of_height @ height + climb.clamp(max=0) * (the.of_climb * speed) - the.fallen
        return [Feature(soften(height * (1 / 8)), 0.7), Feature(drops.relu().tanh(), 2)]


def opponents(places: Tensor, motions: Tensor, velocity: Tensor, room: Tensor, absent: Tensor) -> list[Feature]:
    """The one that the player is most likely fighting, and the nearest one."""
    motions = motions.clamp(-2, 2)  # A respawn is no velocity.
    distance = squared(places).sqrt() + 1e-3
    way = places / distance
    in_sight = (room > 0.8 * distance.clamp(max=REACH_S) - 0.06).float()
    (ahead, left), (passing_ahead, passing_left) = way.split(1), (motions - velocity).split(1)
    crossing = (ahead * passing_left - left * passing_ahead) / (distance + 0.1)
    nearness = (distance * -1.5).exp() * ~absent
    singles = [(left * 4).tanh() * ahead.relu(), soften(crossing), nearness * 2, in_sight]
    each = torch.cat([*singles, way, way * ((distance * -6).exp() * 4), motions])
    weight = ((ahead + in_sight) * 2).exp() * nearness
    weight = weight / (weight.sum(1, keepdim=True) + 1)
    likeliest, nearest = (each * weight).sum(1, keepdim=True), (each * nearness)[:, :1]
    return [Feature(flat(joined(likeliest, nearest))), Feature(weight)]
