"""The ground network to and from the `model/` format."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from deadreckon.cache import fingerprint_files
from deadreckon.errors import InputError
from deadreckon.lidar.ground import KIND
from deadreckon.lidar.ground.cylinder3d import Cylinder3D
from deadreckon.model_folder import StoredModel, load_model


def store_network(settings: Mapping[str, Any], network: Cylinder3D) -> StoredModel:
    return StoredModel(KIND, settings, {name: value.cpu().numpy() for name, value in network.state_dict().items()})


def load_weights(network: Cylinder3D, stored: StoredModel) -> None:
    network.load_state_dict({name: torch.tensor(value) for name, value in stored.weights.items()})


def load_network(folder: Path) -> Cylinder3D:
    """Ready to segment, on a GPU if there is one. It is read again only if its files have changed."""
    return _load(
        folder, fingerprint_files([*folder.glob("model.json"), *folder.glob("*.safetensors"), *folder.glob("model/*")])
    )


@functools.lru_cache(maxsize=4)
def _load(folder: Path, _fingerprint: str) -> Cylinder3D:
    stored = load_model(folder, KIND)
    try:
        with torch.random.fork_rng(devices=[]):  # The caller's random numbers stay as they were.
            network = Cylinder3D(**stored.settings)
        load_weights(network, stored)
    except (TypeError, RuntimeError, InputError) as error:
        raise InputError(f"{folder}: its settings and weights make no ground network: {error!r:.300}") from error
    return network.eval().to("cuda" if torch.cuda.is_available() else "cpu")
