"""How soon the solving network reaches the drift of the patent's on its quick budget. About 15 minutes."""

import tempfile
from pathlib import Path

from benchmarks.commands import wall_seconds
from benchmarks.drift_rows import short_drift_rows
from benchmarks.peers import REAL_DRIVES, real_drive, trajectory
from benchmarks.table import Row
from deadreckon.lidar.drift import drift_scores

# The networks are compared on the real drives, so their own tests are cut short.
_NO_TEST = ["budgets.quick.drives.test=1", "budgets.quick.scans.test=3"]
BRIEFLY = ["model=solving", "trainer.max_epochs=1", "data.pairs_per_epoch=320", "budgets.quick.drives={train:6,val:1}"]


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        patent, solving = Path(folder, "patent"), Path(folder, "solving")
        patent_s, solving_s = train(patent, "model=patent"), train(solving, *BRIEFLY)
        what = "training from an empty cache, the whole command, s"
        rows = [Row(what, solving_s, patent_s, "the patent's", "at most 0.1×", solving_s <= patent_s / 10)]
        return rows + drift_rows(solving, patent)


def train(run: Path, *settings: str) -> float:
    command = ["deadreckon", "train", "+experiment=kitti_odo", "data.root=null", "logger=none", *settings, *_NO_TEST]
    return wall_seconds([*command, f"hydra.run.dir='{run}'", f"cache_dir='{run}-cache'"])


def drift_rows(solving: Path, patent: Path) -> list[Row]:
    rows: list[Row] = []
    for name in REAL_DRIVES:
        scans, sensor, truth = real_drive(name)
        ours, peer = (drift_scores((trajectory(run, scans, sensor), truth)) for run in (solving, patent))
        what = f"short drift after that, real drive {name} (development data)"
        rows += short_drift_rows(what, ours, peer, "the patent's", 1)
    return rows
