"""A trained model on disk: a folder with a versioned `model.json` and, if it has weights, a safetensors file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from deadreckon.atomic import staged
from deadreckon.errors import InputError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "weights"
_DESCRIPTION = "model.json"
_WEIGHTS = "weights.safetensors"
_ONNX = "model.onnx"


@dataclass(frozen=True)
class StoredModel:
    kind: str
    """Which code runs it, such as `odometry-network`."""
    settings: Mapping[str, Any]
    """JSON values from which that code rebuilds it."""
    weights: Mapping[str, np.ndarray] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    """The data and the budget that it was trained with."""
    onnx: bytes | None = None
    """The same model as one graph, which runs without torch."""


def save_model(folder: Path, model: StoredModel) -> None:
    description = {
        "format_version": FORMAT_VERSION,
        "kind": model.kind,
        "settings": model.settings,
        "has_weights": bool(model.weights),
        "provenance": model.provenance,
    }
    with staged(folder) as draft:
        draft.mkdir()
        (draft / _DESCRIPTION).write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")
        if model.weights:
            # safetensors writes an array's buffer as it lies, whatever its strides.
            (draft / _WEIGHTS).write_bytes(save({k: np.asarray(v, order="C") for k, v in model.weights.items()}))
        if model.onnx:
            (draft / _ONNX).write_bytes(model.onnx)


def load_model(path: str | Path, *kinds: str) -> StoredModel:
    """Read a run's folder or the `model/` in it. If `kinds` are given, it must be one of them."""
    folder = Path(path).expanduser()
    if (folder / "model" / _DESCRIPTION).is_file():
        folder = folder / "model"
    file = folder / _DESCRIPTION
    if not file.is_file():
        raise InputError(f"{path}: no {_DESCRIPTION} there; give a finished run's folder or the model/ in it")
    try:
        description = json.loads(file.read_bytes())
        version, kind = int(description["format_version"]), description["kind"]
        if version <= FORMAT_VERSION:
            settings, provenance = dict(description["settings"]), dict(description["provenance"])
            has_weights = description["has_weights"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file}: not a deadreckon model ({error!r})") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{file}: format version {version} is newer than {FORMAT_VERSION}; upgrade deadreckon")
    if kinds and kind not in kinds:
        raise InputError(f"{file}: holds a model of kind {kind!r}, where {' or '.join(kinds)} is needed")
    try:
        weights = load_file(folder / _WEIGHTS) if has_weights else {}
    except (OSError, SafetensorError) as error:
        raise InputError(f"{folder / _WEIGHTS}: cannot read the weights ({error})") from error
    onnx = (folder / _ONNX).read_bytes() if (folder / _ONNX).is_file() else None
    return StoredModel(kind, settings, weights, provenance, onnx)
