"""Whether a server and two clients, each client drawing in ViZDoom, keep time. It needs a quiet machine."""

import json
import subprocess
import sys
import tempfile

from benchmarks.table import Row

_LATENCY_MS = 200


def _played(method: str, seconds: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        options = (
            f"--headless --seconds {seconds} --method {method} --latency-ms {_LATENCY_MS} --opponent zigzag --json"
        )
        command = [sys.executable, "-m", "deadreckon", "duel", *options.split(), "--out", folder]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def measure() -> list[Row]:
    rows = []
    for method, seconds in (("sor", 20), ("drl", 10)):
        figures = _played(method, seconds)
        rate, latency = figures["tics_per_second"], figures["measured_latency_ms"]
        error, offline = figures["error"], figures["offline_error"]
        rows += [
            Row(f"{method}: tics a second, in the slowest process", rate, target="35", met=round(rate) >= 35),
            Row(
                f"{method}: measured latency, ms",
                latency,
                _LATENCY_MS,
                "asked for",
                "within 5 ms",
                abs(latency - _LATENCY_MS) <= 5,
            ),
            Row(
                f"{method}: error as played, map units (simulated zig-zag)",
                error,
                offline,
                "offline scorer",
                "within 5%",
                abs(error / offline - 1) <= 0.05,
            ),
        ]
    return rows
