"""Odometry networks to and from the `model/` format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deadreckon.errors import InputError
from deadreckon.lidar.network.base import OdometryNetwork
from deadreckon.lidar.network.regressing import RegressingNetwork
from deadreckon.lidar.network.solving import SolvingNetwork
from deadreckon.model_folder import SHIPPED, StoredModel
from deadreckon.torch_weights import weights_of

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
    return StoredModel(KIND, settings, weights_of(network))
