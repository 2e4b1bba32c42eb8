import os
from pathlib import Path

import pytest
from hypothesis import settings
from train_runs import Run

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


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Runs `train.py` to its end, in a new folder."""
    return lambda *overrides, check=True: Run(tmp_path_factory.mktemp("run"), *overrides).wait(check)


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_training_runs.py", "test_wheel.py"))
