"""How long a command takes to answer at all, and the first time, when it must compile."""

import tempfile

from benchmarks.commands import Command, median_seconds, wall_seconds
from benchmarks.table import Row, real_data

_HELP_S, _FIRST_USE_S = 0.3, 20.0


def measure() -> list[Row]:
    our_s, peer_s = median_seconds(["deadreckon", "--help"], ["kiss_icp_pipeline", "--help"], rounds=5)
    rows = [Row("`deadreckon --help`, s", our_s, peer_s, "kiss_icp_pipeline", f"at most {_HELP_S}", our_s <= _HELP_S)]
    data = real_data().resolve()
    scan, match = min(data.glob("loose_scans/0005/*.bin")), min(data.glob("players/doom/*.csv"))
    first_uses: dict[str, Command] = {
        "odometry --map` on 5 scans": ["odometry", data / "sensors/vlp16", "--map", "--out", "result"],
        "ground` on a scan": ["ground", scan, "--out", "ground.npy"],
        "compensate --level` on a match": ["compensate", match, "--level", match.with_suffix(".wad")],
    }
    for what, words in first_uses.items():
        with tempfile.TemporaryDirectory() as cache:
            first_s, again_s = (wall_seconds(["deadreckon", *words], NUMBA_CACHE_DIR=cache) for _ in range(2))
        target, met = f"under {_FIRST_USE_S:g}", first_s < _FIRST_USE_S
        rows.append(Row(f"first use of `deadreckon {what}, s", first_s, again_s, "second use", target, met))
    return rows
