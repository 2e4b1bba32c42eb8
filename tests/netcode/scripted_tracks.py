"""Tracks made without the engine, and every method that works from positions."""

import numpy as np
import torch

from deadreckon.netcode.methods import CLIENT_METHODS, make_method
from deadreckon.netcode.movement import TICS_PER_SECOND, follow_keys, to_points
from deadreckon.netcode.patterns import RUN_UP_TICS, draw_script
from deadreckon.netcode.policy import Policy
from deadreckon.netcode.policy_network import PolicyNetwork
from deadreckon.netcode.tracks import Tracks

POSITION_METHODS = [*CLIENT_METHODS, "policy"]


def named_method(name):
    if name != "policy":
        return make_method(name)
    torch.manual_seed(0)
    return policy_of(PolicyNetwork(16))


def policy_of(network):
    return Policy({name: values.numpy() for name, values in network.state_dict().items()})


def along(path, tics=200):
    """One segment, on a path that maps seconds to complex positions."""
    time = np.arange(tics) / TICS_PER_SECOND
    return Tracks(time, to_points(path(time) + 0j), np.zeros(tics), np.array([tics]))


def scripted(pattern, episodes=3, tics=100, seed=0):
    """The arena's opponent, moved by the movement model."""
    parts, rng = [], np.random.default_rng(seed)
    for _ in range(episodes):
        script = draw_script(pattern, tics, rng)
        path, yaw = follow_keys(script.keys, script.start[2])
        position, yaw, keys = (part[RUN_UP_TICS:] for part in (to_points(path) + script.start[:2], yaw, script.keys))
        time, shooter = np.arange(tics) / TICS_PER_SECOND, np.tile(script.shooter, (tics, 1))
        parts.append(Tracks(time, position, yaw % 360, np.array([tics]), keys, shooter))
    return Tracks.joined(parts)
