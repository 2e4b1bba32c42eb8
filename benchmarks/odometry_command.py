"""The whole `deadreckon odometry` command beside `kiss_icp_pipeline`: start-up, reading, registration and output.

Both read the same bare folder with their defaults, so neither corrects or deskews. Compiled code is cached.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.commands import Command, median_seconds, wall_seconds
from benchmarks.table import Row, real_data

_PEER = "kiss_icp_pipeline"


def measure() -> list[Row]:
    drive = real_data().resolve() / "loose_scans" / "0005"
    scans = sorted(drive.glob("*.bin"))
    wall_seconds(_odometry(drive, "--map"))  # Fills the caches of compiled code, fonts and the scans.
    with tempfile.TemporaryDirectory() as scratch:
        few = _linked(Path(scratch, "few"), scans[:5])
        many = _linked(Path(scratch, "many"), [*scans, *reversed(scans), *scans])
        twin = _linked(Path(scratch, "twin"), sorted(many.iterdir()))
        few_s, peer_few_s = median_seconds(_odometry(few), [_PEER, few], rounds=3)
        our_s, map_s, peer_s = median_seconds(_odometry(drive), _odometry(drive, "--map"), [_PEER, drive], rounds=3)
        many_s, peer_many_s = median_seconds(_odometry(many), [_PEER, many], rounds=1)
        both_s, in_turn_s = median_seconds(_odometry(many, twin), _odometry(many, twin, "--jobs", 1), rounds=1)
    length = len(scans)
    return [
        Row("`deadreckon odometry` on 5 real scans, with start-up and report, s", few_s, peer_few_s, _PEER),
        Row(f"on {length} real scans, s", our_s, peer_s, _PEER, "at most 0.5×", our_s <= peer_s / 2),
        Row(f"on {length} real scans, with `--map`, s", map_s),
        Row(f"on {3 * length} scans: that drive there, back and there, s", many_s, peer_many_s, _PEER),
        Row("on two such recordings at once, s", both_s, in_turn_s, "`--jobs 1`"),
    ]


def _odometry(*arguments: object) -> Command:
    return ["deadreckon", "odometry", *arguments, "--out", "result"]


def _linked(folder: Path, scans: Iterable[Path]) -> Path:
    folder.mkdir()
    for index, scan in enumerate(scans):
        (folder / f"{index:06}.bin").symlink_to(scan)
    return folder
