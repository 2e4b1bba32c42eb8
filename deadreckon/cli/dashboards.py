"""`deadreckon dashboards`: run the `dashboards.py` that came with this installation."""

import argparse

from deadreckon.cli.scripts import run_script


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("options", nargs="*")


def run(args: argparse.Namespace) -> None:
    run_script("dashboards.py", args.options)
