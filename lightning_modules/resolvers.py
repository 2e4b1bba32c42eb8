"""Importing this gives the configs their `${if:…}`, `${equal:…}` and `${cuda_or_cpu:}`."""

import torch
from omegaconf import OmegaConf

OmegaConf.register_new_resolver("if", lambda condition, then, otherwise: then if condition else otherwise)
OmegaConf.register_new_resolver("equal", lambda one, other: one == other)
# Lightning's own "auto" would also take Apple's GPU, which has no float64.
OmegaConf.register_new_resolver("cuda_or_cpu", lambda: "cuda" if torch.cuda.is_available() else "cpu")
