"""`deadreckon score` beside `evo_ape`, which gives the absolute error alone."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import median_seconds
from benchmarks.table import Row, real_data
from deadreckon.lidar.pose_files import read_poses, write_kitti
from deadreckon.lidar.poses import accumulate, relative_motions

_LAPS = 64


def measure() -> list[Row]:
    data = real_data().resolve()
    files = [data / "estimates/a/09.txt", data / "kitti_poses/poses/09.txt"]
    with tempfile.TemporaryDirectory() as scratch:
        repeated = [Path(scratch, name) for name in ("estimate.txt", "truth.txt")]
        for file, copy in zip(files, repeated, strict=True):
            motions = relative_motions(read_poses(file).poses)
            write_kitti(copy, accumulate(np.tile(motions, (_LAPS, 1, 1))))
        return [
            _row(f"`deadreckon score` on KITTI 09, {len(motions) + 1:,} poses, s", *files),
            _row(f"on that drive {_LAPS} times over, {_LAPS * len(motions) + 1:,} poses, s", *repeated),
        ]


def _row(what: str, estimate: Path, truth: Path) -> Row:
    ours, peer = ["deadreckon", "score", estimate, truth], ["evo_ape", "kitti", truth, estimate]
    our_s, peer_s = median_seconds(ours, peer, rounds=3)
    return Row(what, our_s, peer_s, "evo_ape")
