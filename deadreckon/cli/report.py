"""`deadreckon report`: runs or sweeps as one page."""

import argparse
import sys
from pathlib import Path

from deadreckon.errors import InputError
from deadreckon.report.sweep import write_sweep_report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", help="folders of runs or sweeps, or folders that hold them")
    parser.add_argument("--out", type=Path, metavar="FILE", help="the page (default: report.html in the first folder)")


def run(args: argparse.Namespace) -> None:
    first = args.runs[0]
    # A single run's own report holds more than this page would.
    out = args.out or first / ("comparison.html" if (first / ".hydra").is_dir() else "report.html")
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"{out}: --out must name an .html file")
    runs = write_sweep_report(args.runs, out)
    failed = [run for run in runs if run.failure]
    for run in failed:
        print(f"Failed: {run.folder}: {run.failure}", file=sys.stderr)
    print(f"{len(runs) - len(failed)} of {len(runs)} runs finished. Report: {out}")
