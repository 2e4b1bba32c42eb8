"""Timing installed commands by the wall clock, from their start to their exit."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[object]


def wall_seconds(command: Command, **environment: str) -> float:
    """Runs in a new folder, so that whatever it writes there is dropped."""
    words = [str(Path(sys.executable).with_name(str(command[0]))), *map(str, command[1:])]
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        subprocess.run(words, cwd=folder, env={**os.environ, **environment}, check=True, capture_output=True)
        return time.perf_counter() - started


def median_seconds(*commands: Command, rounds: int) -> list[float]:
    """The commands take turns, so that a busy moment costs them alike."""
    times = [[wall_seconds(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(seconds) for seconds in zip(*times, strict=True)]
