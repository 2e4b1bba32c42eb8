"""The `deadreckon` command. Each subcommand is a module here, with `configure(parser)` and `run(args)`."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from deadreckon.errors import DeadreckonError

COMMANDS = {
    "odometry": "turn LiDAR scans into a trajectory",
    "score": "measure a trajectory's drift against the truth",
    "ground": "label the ground in a scan",
    "duel": "play over a lagging link, and try each cure",
    "view": "show scans, map and path in a window",
    "compensate": "compare the latency compensators on your game's tracks",
    "report": "turn runs or a sweep into one page",
    "train": "run an experiment, as train.py does",
    "dashboards": "build the W&B dashboards",
}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # Collecting among the libraries' objects, as they load and at exit, takes half a second.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="deadreckon", description="Latency compensation and LiDAR odometry.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        passes_on = name in ("train", "dashboards")  # Their scripts read all the arguments, dashed ones too.
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, add_help=not passes_on, prefix_chars="\0" if passes_on else "-"
        )
        if words[:1] == [name]:  # Only the chosen command is imported, which keeps start-up quick.
            import_module(f"{__name__}.{name}").configure(subparser)
    args = parser.parse_args(words)
    try:
        import_module(f"{__name__}.{args.command}").run(args)
    except (DeadreckonError, OSError) as error:
        print(f"deadreckon {args.command}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
