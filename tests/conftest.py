import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

REPOSITORY = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEADRECKON_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("KITTI_ROOT", raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("DEADRECKON_REAL_DATA"):
        pytest.skip("needs real recordings: set DEADRECKON_REAL_DATA to their folder")
    return Path(os.environ["DEADRECKON_REAL_DATA"])


class Run:
    """`train.py`, run as a user runs it, with its output in `folder`."""

    def __init__(self, folder, *overrides, check=True):
        self.folder = folder
        places = [f"hydra.run.dir='{folder}'", f"hydra.sweep.dir='{folder}'"]
        command = [sys.executable, str(REPOSITORY / "train.py"), *overrides, *places]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
        self.returncode, self.output = done.returncode, done.stdout + done.stderr
        assert not check or self.returncode == 0, self.output

    @property
    def metrics(self):
        return json.loads((self.folder / "metrics.json").read_text())


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    return lambda *overrides, check=True: Run(tmp_path_factory.mktemp("run"), *overrides, check=check)
