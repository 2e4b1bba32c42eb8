"""`deadreckon train`: run the `train.py` that came with this installation."""

import argparse
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from deadreckon.errors import MissingDependencyError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*")


def run(args: argparse.Namespace) -> None:
    if not all(find_spec(name) for name in ("torch", "hydra", "pytorch_lightning")):
        raise MissingDependencyError("experiments need the train extra: pip install '.[train]' in a checkout")
    package = Path(__file__).parents[1]
    packaged = package / "_experiments" / "train.py"
    script = packaged if packaged.is_file() else package.parent / "train.py"
    os.execv(sys.executable, [sys.executable, str(script), *args.overrides])
