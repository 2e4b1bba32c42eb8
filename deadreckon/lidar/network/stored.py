"""Odometry networks to and from the `model/` format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from deadreckon.errors import InputError
from deadreckon.lidar.network.base import OdometryNetwork
from deadreckon.lidar.network.regressing import RegressingNetwork
from deadreckon.lidar.network.solving import SolvingNetwork
from deadreckon.model_folder import SHIPPED, StoredModel

KIND = "odometry-network"
DESIGNS: dict[str, type[OdometryNetwork]] = {"regressing": RegressingNetwork, "solving": SolvingNetwork}


def model_path(name: str | Path) -> str | Path:
    """`network` names the shipped weights; anything else is a run's folder."""
    return SHIPPED / "odometry" if name == "network" else name


def build_network(settings: Mapping[str, Any]) -> OdometryNetwork:
    """`settings` names the `design`; the rest are its arguments."""
    arguments = dict(settings)
    design = arguments.pop("design", None)
    if design not in DESIGNS:
        raise InputError(f"the network's design is {design!r}; choose from {', '.join(DESIGNS)}")
    try:
        return DESIGNS[design](**arguments)
    except (TypeError, KeyError) as error:
        raise InputError(f"these settings do not suit the {design} network: {error}") from error


def store_network(settings: Mapping[str, Any], network: OdometryNetwork) -> StoredModel:
    return StoredModel(KIND, settings, {name: value.cpu().numpy() for name, value in network.state_dict().items()})


def load_weights(network: OdometryNetwork, stored: StoredModel) -> None:
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in stored.weights.items()})
    except RuntimeError as error:
        raise InputError(
            f"the weights do not fit the network's settings: {' '.join(str(error).split()):.300}"
        ) from error
