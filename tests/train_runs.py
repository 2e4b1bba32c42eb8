"""`train.py` in a process of its own, forked from one that has already paid for importing torch and Lightning."""

import atexit
import json
import multiprocessing
import os
import runpy
import sys
import tempfile
import threading
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
SMALL_ODOMETRY = (
    "+experiment=kitti_odo",
    "debug=smoke",
    "trainer=cpu",
    "model.network.sampling.points=1024",
    "model.network.pyramid.points=[256,128,64,32]",
    "data.simulated.beams=[16]",
    "data.simulated.scans={train:8,val:5,test:6}",
    "data.batch_size=4",
    "data.pairs_per_epoch=8",
)

_processes = multiprocessing.get_context("forkserver")
_LIBRARIES = "pytorch_lightning torch._dynamo hydra numba.np.arrayobj matplotlib.figure scipy.interpolate joblib"
_processes.set_forkserver_preload(_LIBRARIES.split())


def _run_script(command, environment, output):
    os.environ.clear()
    os.environ.update(environment)
    with Path(output).open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    sys.argv = command
    try:
        runpy.run_path(command[0], run_name="__main__")
    finally:  # As an interpreter ends. A forked process would wait on joblib's idle workers, and skip the rest.
        threading._shutdown()
        atexit._run_exitfuncs()


class Script:
    """Starts at once."""

    def __init__(self, name, *arguments):
        self._output = tempfile.NamedTemporaryFile("r")  # noqa: SIM115
        command = [str(REPOSITORY / name), *arguments]
        self.process = _processes.Process(target=_run_script, args=(command, dict(os.environ), self._output.name))
        self.process.start()

    def wait(self, check=True):
        self.process.join()
        self.returncode, self.output = self.process.exitcode, self._output.read()
        self._output.close()
        assert not check or self.returncode == 0, self.output
        return self


class Run(Script):
    def __init__(self, folder, *overrides):
        self.folder = folder
        super().__init__("train.py", *overrides, f"hydra.run.dir='{folder}'", f"hydra.sweep.dir='{folder}'")

    @property
    def metrics(self):
        return json.loads((self.folder / "metrics.json").read_text())

    @property
    def history(self):
        return [json.loads(line) for line in (self.folder / "history.jsonl").read_text().splitlines()]

    @property
    def weights(self):
        return (self.folder / "model" / "weights.safetensors").read_bytes()
