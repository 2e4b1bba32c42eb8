"""A whole run of `train.py` on ten times the data: its memory should stay flat, and its time grow no faster.

It takes minutes, so it is run by itself: `python -m benchmarks.scaling`.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.table import Row, markdown, real_data
from deadreckon.errors import DeadreckonError

_SEQUENCE_SCANS = {**dict.fromkeys((0, 1, 2, 3, 4, 5, 6, 8), 240), 7: 10, 9: 10, 10: 10}
"""The quick budget's 1,920 training scans. Ten times that is as many as KITTI's."""
_PAIRS = 16
_THINNING = 4
"""One point in this many is kept, to make the benchmark quick."""


def _rows() -> list[Row]:
    sample = real_data() / "kitti"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def odometry(times: int) -> list[str]:
            root = _repeat_sample(sample, folder / f"kitti-{times}", times)
            sizes = ["trainer.max_epochs=1", f"data.pairs_per_epoch={_PAIRS * times}"]
            return ["+experiment=kitti_odo", "budget=quick", f"data.root='{root}'", *sizes]

        def latency(times: int) -> list[str]:
            episodes = [f"data.arena.episodes.val={20 * times}", f"data.arena.episodes.test={50 * times}"]
            return ["+experiment=doom_latency", "model=sor", "data.arena.engine_hits=false", *episodes]

        commands = {"kitti_odo on 19,200 real scans": odometry, "doom_latency on 700 episodes": latency}
        rows = []
        for what, command in commands.items():
            (usual_mb, usual_s), (large_mb, large_s) = (_cost(command(times), folder) for times in (1, 10))
            rows += [
                Row(f"{what}: peak memory, MB", large_mb, usual_mb, "a tenth", "1.2×", large_mb <= 1.2 * usual_mb),
                Row(f"{what}: CPU time, s", large_s, usual_s, "a tenth", "10×", large_s <= 10 * usual_s),
            ]
    return rows


def _repeat_sample(sample: Path, root: Path, times: int) -> Path:
    """A KITTI root whose sequences drive the sample's forth and back, with links for scans."""
    source = sample.resolve() / "sequences" / "04"
    (root / "poses").mkdir(parents=True)
    scans, poses = [], np.loadtxt(sample / "poses" / "04.txt")
    for file in sorted((source / "velodyne").glob("*.bin")):
        scans.append(root / file.name)
        np.fromfile(file, np.float32).reshape(-1, 4)[::_THINNING].tofile(scans[-1])
    for number, length in _SEQUENCE_SCANS.items():
        order = np.resize([*range(len(scans) - 1), *range(len(scans) - 1, 0, -1)], length * times)
        sequence = root / "sequences" / f"{number:02}"
        (sequence / "velodyne").mkdir(parents=True)
        for place, scan in enumerate(order):
            (sequence / "velodyne" / f"{place:06}.bin").symlink_to(scans[scan])
        (sequence / "calib.txt").symlink_to(source / "calib.txt")
        np.savetxt(sequence / "times.txt", 0.1 * np.arange(len(order)))
        np.savetxt(root / "poses" / f"{number:02}.txt", poses[order])
    return root


def _cost(overrides: Sequence[str], folder: Path) -> tuple[float, float]:
    """The largest process's peak MB, and the CPU seconds of all, from an empty cache."""
    with tempfile.TemporaryDirectory(dir=folder) as run:
        places = [f"hydra.run.dir='{run}'", f"cache_dir='{run}/cache'"]
        command = [sys.executable, str(Path(__file__).parents[1] / "train.py"), *overrides, "trainer=cpu", *places]
        # On one thread, all the work is done in processes that are waited for, and so counted.
        process = subprocess.Popen(command, stdout=sys.stderr, env=os.environ | {"OMP_NUM_THREADS": "1"})
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise DeadreckonError(f"train.py {' '.join(overrides)} failed")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    print(markdown(_rows()))
