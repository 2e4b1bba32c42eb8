"""What a benchmark gives, and how it is printed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from deadreckon.errors import InputError


@dataclass(frozen=True)
class Row:
    what: str
    """The measure, its unit and its data."""
    ours: float
    peer: float | None = None
    peer_name: str = ""
    target: str = ""
    met: bool | None = None


class Quality(Row):
    """A drift, an error or an F1. It does not move with the machine, and its topic's page in the docs holds it."""


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def markdown(rows: Iterable[Row]) -> str:
    lines = ["| measure | ours | peer | ours ÷ peer | target | met |", "|---|---|---|---|---|---|"]
    for row in rows:
        peer = "" if row.peer is None else f"{_figure(row.peer)} ({row.peer_name})"
        ratio = f"{row.ours / row.peer:.3g}" if row.peer else ""
        met = {None: "", True: "yes", False: "**no**"}[row.met]
        lines.append(f"| {row.what} | {_figure(row.ours)} | {peer} | {ratio} | {row.target} | {met} |")
    return "\n".join(lines)


def real_data() -> Path:
    if not os.environ.get("DEADRECKON_REAL_DATA"):
        raise InputError("it needs real recordings: set DEADRECKON_REAL_DATA to their folder")
    return Path(os.environ["DEADRECKON_REAL_DATA"])
