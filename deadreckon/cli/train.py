"""`deadreckon train`: run the `train.py` that came with this installation."""

import argparse

from deadreckon.cli.scripts import run_script


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*")


def run(args: argparse.Namespace) -> None:
    run_script("train.py", args.overrides)
