"""A sweep whose jobs start together on an empty cache, and of which one fails."""

import signal

import pytest
from offline_wandb import read_offline_run, unlogged_panels
from train_runs import Run

from lightning_modules.jobs import _ending_on_sigterm

SWEEP = ("-m", "+experiment=doom_latency", "debug=smoke", "trainer=cpu", "model=drl", "latency_ms=50,200,-1,300")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def sweep(train, cache):
    return train(*SWEEP, f"cache_dir={cache}", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", check=False)


def metrics(sweep):
    return {file.parent.name: file.read_text() for file in sweep.folder.glob("*/metrics.json")}


def test_a_failed_job_is_named_and_loses_no_other(sweep):
    assert sorted(metrics(sweep)) == ["0", "1", "3"] and len(set(metrics(sweep).values())) == 3
    assert sweep.returncode == 1 and f"Failed: {sweep.folder / '2'} (latency_ms=-1): latency_ms" in sweep.output
    assert "Traceback" not in sweep.output
    report = (sweep.folder / "report.html").read_text()
    assert "latency_ms=-1" in report.partition("Failed jobs")[2] and "drl" in report


def test_jobs_that_start_together_train_once(sweep, cache):
    assert sweep.output.count("Epoch 1 of") == 1 and sweep.output.count("is reused") == 2
    assert len({file.read_bytes() for file in sweep.folder.glob("*/model/weights.safetensors")}) == 1
    assert not list(cache.glob("*/.*"))


def test_jobs_are_runs_of_one_group_named_by_what_differs(sweep):
    runs = [read_offline_run(sweep.folder / job) for job in "01"]
    assert [run.description["display_name"] for run in runs] == ["latency_ms=50", "latency_ms=200"]
    assert {run.description["run_group"] for run in runs} == {f"doom_latency {sweep.folder.name}"}
    assert runs[0].config["series"] == runs[1].config["series"]
    (point,) = (row for row in runs[1].history if "test/error" in row and "latency_ms" in row)
    assert point["latency_ms"] == 200
    # DRL validates by its reward, and the imitators by their error.
    assert unlogged_panels("Latency compensation", runs[0]) == {"val/error"}


def test_the_same_sweep_again_on_another_launcher_trains_nothing_and_gives_the_same(sweep, cache):
    before = metrics(sweep)
    again = Run(sweep.folder, *SWEEP, f"cache_dir={cache}").wait(check=False)
    assert "Epoch" not in again.output and again.output.count("is reused") == 3
    assert metrics(again) == before and "1 of 4 jobs failed" in again.output


def test_an_error_that_comes_of_being_preempted_ends_the_job_without_failing_it():
    """submitit ignores Slurm's SIGTERM, which W&B's service dies of."""
    earlier = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        with pytest.raises(SystemExit, match="143"), _ending_on_sigterm():
            signal.raise_signal(signal.SIGTERM)
            raise ConnectionResetError("Connection lost")
    finally:
        signal.signal(signal.SIGTERM, earlier)
