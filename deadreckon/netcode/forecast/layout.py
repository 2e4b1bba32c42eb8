"""The forecaster's tensors: values are (1, n, B) and vectors (2, n, B), for B players.

A tick's time goes on the number of operations and on strided access, and this layout needs least of both. For the same
reason, a difference of neighbours is a product with a table, and not two slices.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn


class Feature(NamedTuple):
    values: Tensor
    gain: float = 1.0
    """What brings them to about unit size. The first layer's weights take it on, so that a tick pays nothing."""


class Constants(nn.Module):
    """Tables that follow their module from device to device, and are not stored with its weights."""

    def __init__(self, **tables: np.ndarray) -> None:
        super().__init__()
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table.copy(), dtype=torch.float32), persistent=False)

    def __getattr__(self, name: str) -> Tensor:
        return super().__getattr__(name)  # type: ignore[return-value]


SIGNS = np.array([1, -1])[:, None, None]


def less_the_next(rows: int, of: int) -> np.ndarray:
    """(rows, of): times values, each of the first `rows` less the one after it."""
    return np.eye(rows, of) - np.eye(rows, of, k=1)


def into_frame(vectors: Tensor, cos: Tensor, sines: Tensor) -> Tensor:
    """`sines` is the sine times `SIGNS`."""
    return vectors * cos + vectors.flip(0) * sines


def out_of_frame(vectors: Tensor, cos: Tensor, sines: Tensor) -> Tensor:
    return vectors * cos - vectors.flip(0) * sines


def joined(*values: Tensor) -> Tensor:
    return torch.cat(values, dim=1)


def flat(vectors: Tensor) -> Tensor:
    return vectors.reshape(1, vectors.shape[0] * vectors.shape[1], -1)


def squared(vectors: Tensor) -> Tensor:
    return (vectors * vectors).sum(0, keepdim=True)


def angle(vectors: Tensor) -> Tensor:
    """`atan2` by the half angle, since ONNX has none and builds it from a dozen operations."""
    x, y = vectors.split(1)
    return 2 * ((y + 1e-12) / (squared(vectors).sqrt() + x).clamp(min=1e-20)).atan()


def between(rows: Tensor, places: Tensor) -> Tensor:
    """(C, n, B) rows, interpolated at (1, m, B) places from 0 to n − 1."""
    before = places.floor().clamp(0, rows.shape[1] - 2)
    index = torch.cat([before.long()] * rows.shape[0])
    low = rows.gather(1, index)
    return low + (rows.gather(1, index + 1) - low) * (places - before)


def soften(values: Tensor) -> Tensor:
    """Small values as they are, and large ones as their square root."""
    return values / (values.abs() + 1).sqrt()
