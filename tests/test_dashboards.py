"""Going online. What the dashboards show is checked against logged runs, in the tests that make those."""

import os
import socket

import pytest
from train_runs import SMALL_ODOMETRY, Script


@pytest.fixture(autouse=True)
def closed_port(tmp_path, monkeypatch):
    """W&B's server is a port on this machine that is held, and not listened on."""
    for name in [name for name in os.environ if name.startswith("WANDB_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{held.getsockname()[1]}"
        for name, value in {"WANDB_BASE_URL": address, "HOME": tmp_path, "NETRC": tmp_path / "netrc"}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.chdir(tmp_path)
        yield address


def test_without_online_the_dashboards_are_only_listed():
    output = Script("dashboards.py").wait().output
    assert "hit rate" in output and "Drift by ablation" in output and "Nothing was uploaded" in output


def test_online_with_no_key_fails_before_any_work(train, closed_port):
    run = train(*SMALL_ODOMETRY, "logger.offline=false", check=False)
    assert run.returncode == 1 and f"W&B has no key for {closed_port}" in run.output.splitlines()[-1]
    assert "Traceback" not in run.output and "Estimated" not in run.output


def test_online_with_no_server_fails_without_retrying(closed_port, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    command = Script("dashboards.py", "--online").wait(check=False)
    assert command.returncode == 1 and f"W&B does not answer at {closed_port}" in command.output.splitlines()[-1]
    assert "Traceback" not in command.output
