"""The ground network to and from the `model/` format."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deadreckon.cache import fingerprint_files
from deadreckon.errors import InputError
from deadreckon.lidar.ground import KIND
from deadreckon.lidar.ground.cylinder3d import Cylinder3D
from deadreckon.model_folder import StoredModel, load_model
from deadreckon.torch_weights import ready_network, weights_of


def store_network(settings: Mapping[str, Any], network: Cylinder3D) -> StoredModel:
    return StoredModel(KIND, settings, weights_of(network))


def load_network(folder: Path) -> Cylinder3D:
    """Ready to segment, on a GPU if there is one. It is read again only if its files have changed."""
    return _load(
        folder, fingerprint_files([*folder.glob("model.json"), *folder.glob("*.safetensors"), *folder.glob("model/*")])
    )


@functools.lru_cache(maxsize=4)
def _load(folder: Path, _fingerprint: str) -> Cylinder3D:
    stored = load_model(folder, KIND)
    try:
        return ready_network(lambda: Cylinder3D(**stored.settings), stored)
    except (TypeError, RuntimeError, InputError) as error:
        raise InputError(f"{folder}: its settings and weights make no ground network: {error!r:.300}") from error
