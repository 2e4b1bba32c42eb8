"""Handing over to one of the experiments' scripts, which the library itself may not import."""

import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from deadreckon.errors import MissingDependencyError, install_advice


def run_script(name: str, arguments: Sequence[str]) -> None:
    if not all(find_spec(package) for package in ("torch", "hydra", "pytorch_lightning", "wandb")):
        raise MissingDependencyError(f"experiments need the train extra: {install_advice('train')}")
    package = Path(__file__).parents[1]
    packaged = package / "_experiments" / name
    script = packaged if packaged.is_file() else package.parent / name
    os.execv(sys.executable, [sys.executable, str(script), *arguments])
