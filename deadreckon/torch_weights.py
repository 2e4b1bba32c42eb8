"""A torch module's weights to and from the `model/` format."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from deadreckon.errors import InputError
from deadreckon.model_folder import StoredModel

Network = TypeVar("Network", bound=nn.Module)


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.cpu().numpy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, stored: StoredModel) -> None:
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in stored.weights.items()})
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the weights do not fit the network's settings: {cause:.300}") from error


def ready_network(build: Callable[[], Network], stored: StoredModel) -> Network:
    """With the stored weights, set to evaluate, and on a GPU if there is one."""
    with torch.random.fork_rng(devices=[]):  # Building draws weights; the caller's random numbers stay as they were.
        network = build()
    load_weights(network, stored)
    return network.eval().to("cuda" if torch.cuda.is_available() else "cpu")
