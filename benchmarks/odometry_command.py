"""The whole `deadreckon odometry` command beside `kiss_icp_pipeline`: start-up, reading, registration and output."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.table import Row, real_data

_ROUNDS = 3


def measure() -> list[Row]:
    scans = str(real_data().resolve() / "loose_scans" / "0005")
    programs = Path(sys.executable).parent
    # Both read the same bare folder with their defaults, so neither corrects or deskews.
    ours = [str(programs / "deadreckon"), "odometry", scans, "--out", "result"]
    peer = [str(programs / "kiss_icp_pipeline"), scans]

    _wall_seconds(ours)  # Fills the caches of compiled code, fonts and the scans, the last for both.
    rounds = [(_wall_seconds(ours), _wall_seconds(peer)) for _ in range(_ROUNDS)]
    our_s, peer_s = (statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    what = f"the command on 154 real scans, with start-up and report, s (median of {_ROUNDS})"
    return [Row(what, our_s, peer_s, "kiss_icp_pipeline", "at most 0.5×", our_s <= peer_s / 2)]


def _wall_seconds(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - started
