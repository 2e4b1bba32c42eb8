"""From the graph's inputs to what the network reads, in the player's own frame: x ahead and y to the left.

Distances are in seconds at the game's usual speed, so that any units will do. Values are (1, n, B), and vectors
(2, n, B). A tick's time goes on the number of operations and on strided access, and this layout needs least of both.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from deadreckon.netcode.forecast.inputs import FLOOR_TIMES_S, KNOTS_S, REACH_S, TIC_S
from deadreckon.netcode.level import BEARINGS
from deadreckon.netcode.movement import FRICTION
from deadreckon.netcode.others import NEAREST

FEATURES = 217
SLIDE_KNOTS = [1, 3, 5, 7]
"""Where the roll-out is checked against the walls."""

_LAGS = np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 23])
"""In tics, the ends of the spans over which past motion is averaged."""
_SPANS = len(_LAGS) - 1
_STRONGEST_KEYS = 1.6
"""A thrust that would settle at more than this many usual speeds was a wall or a blow."""
_AROUND_HEADING = np.arange(0, BEARINGS, 2)
_AROUND_COURSE = np.array([-16, -10, -6, -3, -1.5, 0, 1.5, 3, 6, 10, 16])
_BEARING = 2 * math.pi / BEARINGS
_MAP_UNITS_A_TIC = 16.6
"""Doom's usual speed, which sets how finely vertical motion is read."""


class Reading(NamedTuple):
    features: Tensor
    """(1, FEATURES, B)."""
    velocity: Tensor
    """(2, 1, B)."""
    thrust: Tensor
    """(2, 1, B) as the velocity at which it would settle."""
    roll_out: Tensor
    """(2, K, B) the path if that thrust is held, on open floor."""
    slide: Tensor
    """(2, 4, B) what the walls would do to that path, as a velocity."""
    cos: Tensor
    """(1, 1, B) of the heading: the yaw, or without one the course."""
    sines: Tensor
    """(2, 1, B) its sine, and minus that."""


def coasting_s(seconds: np.ndarray) -> np.ndarray:
    """How far a velocity of 1 carries a player in that long, under Doom's friction.

    It is only where the network starts from: for another game, it learns the difference.
    """
    return FRICTION * (1 - FRICTION ** (np.maximum(seconds, 0) / TIC_S)) / (1 - FRICTION) * TIC_S


def into_frame(vectors: Tensor, cos: Tensor, sines: Tensor) -> Tensor:
    return vectors * cos + vectors.flip(0) * sines


def out_of_frame(vectors: Tensor, cos: Tensor, sines: Tensor) -> Tensor:
    return vectors * cos - vectors.flip(0) * sines


class Constants(nn.Module):
    """Tables that follow their module from device to device, and are not stored with its weights."""

    def __init__(self, **tables: np.ndarray) -> None:
        super().__init__()
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32), persistent=False)

    def __getattr__(self, name: str) -> Tensor:
        return super().__getattr__(name)  # type: ignore[return-value]


class Features(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths, spans = np.diff(_LAGS), np.eye(_SPANS)
        kept = FRICTION ** np.diff(_LAGS[1:] - widths / 2)[:, None]
        turns = np.arange(BEARINGS) * _BEARING
        self.the = Constants(
            lags=_LAGS[:, None] * TIC_S,
            spans=np.diff(np.eye(len(_LAGS)), axis=0),
            signs=np.array([1, -1])[:, None, None],
            per_width=1 / (widths[:, None] * TIC_S),
            thrust_of_change=kept / (1 - kept),
            # From the turn in each span to the turn since each thrust was given.
            turn_since=-(np.tri(_SPANS, k=-1) + spans * (0.5 - 0.5 / widths))[:-1],
            recency=8.0 ** -np.arange(_SPANS - 2)[:, None],
            age=np.log1p(_LAGS[None, : _SPANS - 2]),
            coasting=coasting_s(KNOTS_S)[:, None],
            knots=KNOTS_S[:, None],
            slide_knots=np.eye(len(KNOTS_S))[SLIDE_KNOTS],
            per_slide_knot=1 / KNOTS_S[SLIDE_KNOTS, None],
            rays=np.stack([np.cos(turns), np.sin(turns)]),
            around_heading=_AROUND_HEADING[:, None],
            around_course=_AROUND_COURSE[:, None],
            floor_tics=FLOOR_TIMES_S[:, None] / TIC_S,
            fallen=(FLOOR_TIMES_S / TIC_S * (FLOOR_TIMES_S / TIC_S + 1) / 2)[:, None],
        )

    def forward(
        self, time: Tensor, offset: Tensor, yaw: Tensor, others: Tensor, clearance: Tensor, floor: Tensor, speed: Tensor
    ) -> Reading:
        the, per_speed = self.the, 1 / speed
        sums, covered, last_steps = self._sums_by_span(time, offset * per_speed, yaw)
        world_velocities, climb, turn, gap = (sums / covered.clamp(min=1e-4)).split([2, 1, 1, 1])
        known = covered * the.per_width

        others = others.permute(2, 1, 0)
        absent = others[:1].isnan()
        places, motions = (others.masked_fill(absent, 0) * per_speed).split(2)
        x, y = torch.cat([world_velocities[:, :1], places], dim=1).split(1)
        angles = torch.atan2(y, x)
        newest_yaw = yaw[:, -1].reshape(1, 1, -1)
        no_yaw = newest_yaw.isnan()
        heading = torch.where(no_yaw, angles[:, :1], newest_yaw * (math.pi / 180))
        cos, sines = heading.cos(), heading.sin() * the.signs
        vectors = into_frame(torch.cat([world_velocities, last_steps, places, motions], dim=1), cos, sines)
        velocities, last_steps, places, motions = vectors.split([_SPANS, 2, NEAREST, NEAREST], dim=1)
        velocity = velocities[:, :1]

        keys, strength, key_features = self._keys(velocities, climb, sums[3:4], known)
        thrust = torch.where(strength[:, :1] < _STRONGEST_KEYS, keys[:, :1], velocity)
        roll_out = (velocity - thrust) * the.coasting + thrust * the.knots

        no_walls = clearance[:, :1].isnan()
        room = (clearance * per_speed).masked_fill(no_walls, REACH_S)
        course, to_others = (angles * (1 / _BEARING)).split([1, NEAREST], dim=1)
        bearings = [heading * (1 / _BEARING) + the.around_heading, course + the.around_course, to_others]
        room_around, room_ahead, room_to_others = _look(room.T[None], torch.cat(bearings, dim=1)).split(
            [len(_AROUND_HEADING), len(_AROUND_COURSE), NEAREST], dim=1
        )
        slide = self._slide(the.slide_knots @ roll_out, room, heading, cos, sines)
        pace = _length(velocities[:, :2])
        floor = floor.T[None]
        no_floor = floor.isnan()
        features = _joined(
            _flat(vectors[:, : _SPANS + 2]) * 1.5,
            pace,
            _soften(_joined(turn * 0.7, climb[:, :6] * 6)).clamp(-4, 4),
            ((climb[:, :3] - climb[:, 1:4]) * _MAP_UNITS_A_TIC).clamp(-1.5, 1.5),
            _joined((gap[:, :4] * (1 / TIC_S)).clamp(max=5), known) - 1,
            _joined(no_yaw, no_walls.reshape(1, 1, -1), no_floor[:, :1]).float(),
            *key_features,
            _joined(room_around * -12, room_around[:, ::2] * -3, room_ahead / (pace[:, :1] * -0.25 - 0.0125)).exp() * 2,
            _flat(slide) * 5,
            *self._floor(floor.masked_fill(no_floor, 0), climb[:, :1] * (speed * TIC_S)),
            *_others(places, motions, velocity, room_to_others, absent),
        )
        return Reading(features, velocity, thrust, roll_out, slide, cos, sines)

    def _sums_by_span(self, time: Tensor, offset: Tensor, yaw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """By span, the sums of x, y, z, turn and gap × time, and the time covered; and the last two velocities."""
        time = time[:, None]
        rows = torch.cat([offset, yaw[:, None] * (1 / 360), time], dim=1)
        steps, turns, gaps = (rows[..., 1:] - rows[..., :-1]).split([3, 1, 1], dim=1)
        turns = (turns - turns.round()).masked_fill(turns.isnan(), 0) * (2 * math.pi)
        per_gap = gaps.clamp(min=1e-6).reciprocal()
        # (B, lags, steps) the share of each step that lies within each lag.
        within = ((time[..., 1:] + self.the.lags) * per_gap).clamp(0, 1)
        totals = within @ torch.cat([steps, turns, gaps * gaps, gaps], dim=1).transpose(1, 2)
        sums, covered = (self.the.spans @ totals.permute(2, 1, 0)).split([5, 1])
        return sums, covered, (steps * per_gap)[:, :2, -2:].permute(1, 2, 0)

    def _keys(self, velocities: Tensor, climb: Tensor, turned: Tensor, known: Tensor) -> tuple[Tensor, Tensor, list]:
        """The thrust that explains each change of velocity, in the frame that the player then had: the keys held."""
        the, later = self.the, velocities[:, :-1]
        change = (later - velocities[:, 1:]) * (known[:, 1:] > 0.01)
        back = the.turn_since @ turned
        keys = into_frame(later + change * the.thrust_of_change, back.cos(), back.sin() * the.signs)
        strength = _length(keys)
        keys = keys / (strength * (1 / _STRONGEST_KEYS)).clamp(min=1)
        # In the air or against a wall the keys do not show, and the last that did are the best guess.
        falling = (_length(change[:, :-1]) < 0.002) & (climb[:, :-2] < 0)
        shown = (~falling & (strength[:, :-1] < _STRONGEST_KEYS)).float()
        steady = (_length(keys[:, :-1] - keys[:, 1:]) < 0.03).float()
        weights = torch.cat([shown, shown * steady]) * the.recency
        weights = weights / weights.sum(1, keepdim=True).clamp(min=1e-10)  # Added, the exporter would take it for 0.
        last_shown = (weights[:, None] * keys[:, :-1]).sum(2)
        features = [
            _joined(_flat(keys), _flat(last_shown), falling[:, :2].float(), steady[:, :1]) * 1.5,
            _flat(the.age @ weights),
            strength[:, :4].clamp(max=3) - 1,
        ]
        return keys, strength, features

    def _slide(self, wish: Tensor, room: Tensor, heading: Tensor, cos: Tensor, sines: Tensor) -> Tensor:
        """From wished places to the nearest that can be reached, as a flat wall would slide the player."""
        along = out_of_frame(wish, cos, sines).permute(1, 2, 0) @ self.the.rays
        reached = torch.minimum(along.relu(), room)
        gain, best = (reached * (along + along - reached)).max(2)
        angle = best * _BEARING - heading
        nearest = torch.cat([angle.cos(), angle.sin()]) * reached.gather(2, best[..., None])[..., 0]
        blocked = gain < 0.99 * (wish * wish).sum(0)
        return (nearest - wish) * (blocked * self.the.per_slide_knot)

    def _floor(self, height: Tensor, climb_a_tic: Tensor) -> list[Tensor]:
        """Where the floor drops, and how long a fall would last. Only a .wad has floors, so these are Doom's units."""
        height = (height * (height < 48)).clamp(min=-200)
        above_it = climb_a_tic.clamp(max=0) * self.the.floor_tics - self.the.fallen - height
        drops = _joined((height[:, :-1] - height[:, 1:]) * 0.5, above_it)
        return [_soften(height * (1 / 8)) * 0.7, (drops.relu() * (1 / 3)).tanh() * 2]


def _others(places: Tensor, motions: Tensor, velocity: Tensor, room: Tensor, absent: Tensor) -> list[Tensor]:
    """The opponent that the player is most likely fighting, and the nearest one."""
    motions = motions.clamp(-2, 2)  # A respawn is no velocity.
    distance = _length(places) + 1e-3
    way = places / distance
    in_sight = (room > 0.8 * distance.clamp(max=REACH_S) - 0.06).float()
    (ahead, left), (passing_ahead, passing_left) = way.split(1), (motions - velocity).split(1)
    crossing = (ahead * passing_left - left * passing_ahead) / (distance + 0.1)
    nearness = (distance * -1.5).exp()
    singles = [torch.ones_like(ahead), (left * 4).tanh() * ahead.relu(), _soften(crossing), nearness * 2, in_sight]
    each = torch.cat([*singles, way, way * ((distance * -6).exp() * 4), motions])
    nearness = nearness.masked_fill(absent, 0)
    weight = ((ahead + in_sight) * 2).exp() * nearness
    likeliest = (each * (weight / (weight.sum(1, keepdim=True) + 1))).sum(1, keepdim=True)
    return [_flat(likeliest), _flat((each * nearness)[:, :1])]


def _look(room: Tensor, bearings: Tensor) -> Tensor:
    """The room on all `BEARINGS`, at fractional ones."""
    around = bearings - (bearings * (1 / BEARINGS)).floor() * BEARINGS
    before = around.floor()
    index = before.long()
    room = _joined(room, room[:, :2])
    low = room.gather(1, index)
    return low + (room[:, 1:].gather(1, index) - low) * (around - before)


def _joined(*values: Tensor) -> Tensor:
    return torch.cat(values, dim=1)


def _flat(vectors: Tensor) -> Tensor:
    return vectors.reshape(1, vectors.shape[0] * vectors.shape[1], -1)


def _length(vectors: Tensor) -> Tensor:
    return (vectors * vectors).sum(0, keepdim=True).sqrt()


def _soften(values: Tensor) -> Tensor:
    """Small values as they are, and large ones as their square root."""
    return values / (values.abs() + 1).sqrt()
