"""The paper's whole comparison, 48 runs, from an empty cache. It takes minutes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.table import Row

_SWEEP = "+experiment=doom_latency model=nc,for,sor,drl latency_ms=50,100,200,300 pattern=left_right,circle,zigzag"


def measure_in(folder: Path) -> list[Row]:
    places = [f"cache_dir='{folder / 'cache'}'", f"hydra.sweep.dir='{folder / 'runs'}'"]
    command = [sys.executable, str(Path(__file__).parents[1] / "train.py"), "-m", *_SWEEP.split(), *places]
    start = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        sweep = subprocess.Popen([*command, "trainer=cpu"], stdout=output)
        _, status, usage = os.wait4(sweep.pid, 0)  # Its own peak, whatever other benchmarks have started.
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    minutes = (time.perf_counter() - start) / 60
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    trainings = (folder / "output.txt").read_text().count("Epoch 1 of")
    return [
        Row("the 48-run sweep, recording and training included: minutes", minutes, target="≤ 30", met=minutes <= 30),
        Row("its CPU minutes, the engine's included", (usage.ru_utime + usage.ru_stime) / 60),
        Row("its peak memory, GB", gigabytes, target="< 2", met=gigabytes < 2),
        Row("networks trained for its 12 DRL runs", trainings, target="1", met=trainings == 1),
    ]


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return measure_in(Path(folder))
