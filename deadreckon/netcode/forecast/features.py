"""From the graph's inputs to what the network reads, in the player's own frame: x ahead and y to the left.

Distances are in seconds at the game's usual speed, so that any units will do.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from deadreckon.netcode.forecast.inputs import KNOTS_S, REACH_S, TIC_S
from deadreckon.netcode.forecast.layout import SIGNS, Constants, Feature, angle, into_frame, joined, squared
from deadreckon.netcode.forecast.own_motion import MOTIONS, OwnMotion
from deadreckon.netcode.forecast.surroundings import Floor, Walls, opponents
from deadreckon.netcode.movement import FRICTION
from deadreckon.netcode.others import NEAREST

FEATURES = 238


class Reading(NamedTuple):
    features: Tensor
    """(1, FEATURES, B)."""
    gains: Tensor
    """(FEATURES,)."""
    motion: Tensor
    """(2, 2, B) the velocity, and the thrust as the velocity at which it would settle."""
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


class Features(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.own, self.walls, self.floor = OwnMotion(), Walls(), Floor()
        self.the = Constants(
            signs=SIGNS,
            roll_out=np.column_stack([coasting_s(KNOTS_S), KNOTS_S - coasting_s(KNOTS_S)]),
            off_axis=np.eye(2, 2 + NEAREST) * 4,
        )

    def forward(
        self, offset: Tensor, yaw: Tensor, others: Tensor, clearance: Tensor, floor: Tensor, speed: Tensor
    ) -> Reading:
        """Distances in `offset` are already in seconds at the usual `speed`."""
        the, per_speed, yaw = self.the, 1 / speed, yaw.T
        sums, covered = self.own.sums(offset.permute(1, 2, 0), yaw).split([4, 1])
        turn, world_velocities, climb = (sums / covered.clamp(min=1e-6)).split([1, 2, 1])
        world_velocity = world_velocities[:, :1]

        others = others.permute(2, 1, 0)
        missing = others.isnan()
        places, motions = (others.masked_fill(missing, 0) * per_speed).split(2)
        course, to_others = angle(joined(world_velocity, places)).split([1, NEAREST], dim=1)
        newest_yaw = yaw[None, -1:]
        no_yaw = newest_yaw.isnan()
        heading = torch.where(no_yaw, course, newest_yaw * (math.pi / 180))
        angles, cos, sines = joined(heading, course, to_others), heading.cos(), heading.sin() * the.signs
        vectors = into_frame(joined(world_velocities, places, motions), cos, sines)
        velocities, places, motions = vectors.split([MOTIONS, NEAREST, NEAREST], dim=1)
        velocity, pace = velocities[:, :1], squared(velocities).sqrt()

        thrust, key_features = self.own.keys(velocities, sums[:1], climb, covered)
        motion = joined(velocity, thrust)
        roll_out = the.roll_out @ motion

        no_walls, floor = clearance[:, :1].isnan(), floor.T[None]
        room, no_floor = (clearance * per_speed).masked_fill(no_walls, REACH_S), floor.isnan()
        walls, room_to_others = self.walls.look(room, angles, pace[:, :1])
        off_axis = the.off_axis @ angles  # Walls mostly lie along the game's axes, which helps where there is no level.
        features = [
            *self.own.features(velocities, pace, turn, climb, covered),
            *key_features,
            Feature(joined(no_yaw, no_walls.reshape(1, 1, -1), no_floor[:, :1]).float()),
            Feature(off_axis.cos()),
            Feature(off_axis.sin()),
            Feature((world_velocity.abs() * -30).exp().sum(0, keepdim=True)),
            walls,
            *self.floor(floor.masked_fill(no_floor, 0), climb[:, :1], speed),
            *opponents(places, motions, velocity, room_to_others, missing[:1]),
        ]
        gains = offset.new_tensor([gain for values, gain in features for _ in range(values.shape[1])])
        slide = self.walls.slide(roll_out, room, heading, cos, sines)
        return Reading(joined(*(values for values, _ in features)), gains, motion, roll_out, slide, cos, sines)
