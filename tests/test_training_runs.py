"""One run of train.py: what it leaves, that it repeats, and that no mishap loses its work."""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from mishaps import added
from offline_wandb import read_offline_run, unlogged_panels
from safetensors.numpy import load
from train_runs import SMALL_ODOMETRY, Run

from callbacks.checkpoints import read_checkpoint
from deadreckon import Odometry
from deadreckon.errors import InputError

# The learning rate halves each epoch, so a schedule that was not restored would show.
ODOMETRY = (*SMALL_ODOMETRY, "trainer.max_epochs=4", "model.scheduler.step_size=1")
QUIET = (*ODOMETRY, "logger=none")


@pytest.fixture(scope="module")
def unbroken(train):
    return train(*ODOMETRY)


@pytest.fixture
def untrained(unbroken, tmp_path):
    """A cache that holds no model."""
    return f"cache_dir={tmp_path / 'cache'}"


def checkpoint(run, name="last"):
    return torch.load(run.folder / "checkpoints" / f"{name}.ckpt", weights_only=True)


def assert_same_training(run, other):
    assert run.history == other.history
    assert run.weights == other.weights
    assert run.metrics == other.metrics
    torch.testing.assert_close(checkpoint(run)["state_dict"], checkpoint(other)["state_dict"], rtol=0, atol=0)


def test_a_run_leaves_its_config_checkpoints_model_metrics_and_report(unbroken):
    assert sorted(file.name for file in (unbroken.folder / "checkpoints").iterdir()) == ["best.ckpt", "last.ckpt"]
    assert checkpoint(unbroken)["format_version"] == unbroken.metrics["format_version"] == 1
    assert unbroken.metrics["data"] == "simulated" and unbroken.metrics["budget"] == "smoke (8 steps)"
    assert {"test/t_rel", "test/r_rel", "test/t_short", "test/r_short"} < set(unbroken.metrics)
    assert "${" not in (unbroken.folder / "config.yaml").read_text()
    report = (unbroken.folder / "report.html").read_text()
    assert "simulated" in report and "data:image/png" in report and 'src="http' not in report
    assert np.array_equal(Odometry(unbroken.folder).step(np.zeros((10, 3))), np.eye(4))


def test_a_log_file_gets_the_estimate_and_progress_but_no_bar(unbroken):
    lines = unbroken.output.splitlines()
    assert "simulated" in lines[0] and "Estimated time" in unbroken.output and "Epoch 4 of 4" in unbroken.output
    assert len(lines) < 10 and "%|" not in unbroken.output and "WARNING" not in unbroken.output


def test_the_model_is_the_epoch_that_validated_best(train, unbroken):
    # Asking for the greatest error makes an early epoch win.
    run = train(*QUIET, "callbacks.checkpoint.mode=max")
    errors = [row["val/error_m"] for row in run.history if "val/error_m" in row]
    assert checkpoint(run, "best")["epoch"] == np.argmax(errors) < 3
    assert checkpoint(unbroken, "best")["epoch"] == np.argmin(errors)
    for name, values in load(run.weights).items():
        assert np.array_equal(values, checkpoint(run, "best")["state_dict"][f"network.{name}"])

    resumed = train(*QUIET, "callbacks.checkpoint.mode=max", f"resume={run.folder}/checkpoints/best.ckpt")
    assert_same_training(resumed, run)


def test_wandb_gets_the_config_curves_pictures_points_and_results(unbroken):
    logged = read_offline_run(unbroken.folder)
    assert logged.config["model"]["loss"]["s_q"] == -2.5 and logged.config["method"] == "patent"
    for name in ("train/loss", "val/error_m", "s_x", "s_q"):
        assert logged.curve(name) == [row[name] for row in unbroken.history if name in row] != []
    assert logged.summary["test/ate"] == unbroken.metrics["test/ate"] and logged.summary["data"] == "simulated"
    assert (logged.files / logged.summary["trajectory/town-8000.filenames"][0]).read_bytes().startswith(b"\x89PNG")
    points = np.array(logged.media("mask"))
    assert points.shape[1] == 6 and len(np.unique(points[:, 3:], axis=0)) > 20
    table = logged.media("results")
    assert dict(zip(table["columns"], table["data"][0], strict=True)) | {"format_version": 1} == unbroken.metrics
    assert unlogged_panels("LiDAR odometry", logged) == {"drift"}  # These drives are too short to have any.


def test_an_unchanged_training_is_reused_with_its_curves_whatever_the_test(train, unbroken):
    again = train(*ODOMETRY, "data.simulated.scans.test=4")
    assert "reused" in again.output and "Epoch" not in again.output
    assert again.weights == unbroken.weights and again.history == unbroken.history
    assert again.metrics["test/ate"] != unbroken.metrics["test/ate"]
    assert read_offline_run(again.folder).curve("s_x") == read_offline_run(unbroken.folder).curve("s_x")


def test_a_run_repeats_bit_for_bit_and_another_seed_differs(train, unbroken):
    again = train(*QUIET, "force=true")
    assert "Epoch 1 of 4" in again.output
    assert_same_training(again, unbroken)
    assert train(*QUIET, "seed=1").weights != unbroken.weights


def test_after_two_kills_the_same_command_ends_where_an_unbroken_run_does(train, unbroken, untrained):
    command = (*QUIET, untrained, "data.workers=1")
    assert train(*command, *added("Signal", epoch=1), check=False).returncode == -signal.SIGKILL
    second = train(*command, *added("KillWhileSaving", epoch=2), check=False)
    assert second.returncode == -signal.SIGKILL
    last = train(*command)
    assert f"Resuming after epoch 2, from {second.folder}" in last.output
    assert_same_training(last, unbroken)


def test_a_terminated_run_fails_and_resumes_in_its_own_folder_as_a_requeued_job_does(unbroken, untrained, tmp_path):
    folder = tmp_path / "run"
    stopped = Run(folder, *QUIET, untrained, *added("Signal", epoch=2, name="SIGTERM")).wait(check=False)
    assert stopped.returncode == 128 + signal.SIGTERM and not (folder / "metrics.json").exists()
    shutil.rmtree(tmp_path / "cache")  # The next node may have a cache of its own.
    (folder / "config.yaml").unlink()  # It lists the mishap.
    resumed = Run(folder, *QUIET, untrained).wait()
    assert "Resuming" in resumed.output
    assert_same_training(resumed, unbroken)


def test_submitit_starts_a_job_again_when_its_time_is_up_and_it_resumes(train, unbroken, untrained, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    sweep = train("-m", *QUIET, untrained, *added("TimeOut", epoch=2), "hydra/launcher=submitit_local")
    assert "Resuming after epoch 2" in (sweep.folder / "0" / "train.log").read_text()
    assert (sweep.folder / "0" / "model" / "weights.safetensors").read_bytes() == unbroken.weights


@pytest.mark.parametrize(
    ("choice", "optimisers"),
    [
        ("+experiment=doom_latency model=drl model.target_every=7 trainer.precision=bf16-mixed", 1),
        ("+experiment=doom_imitation model=gail trainer.precision=bf16-mixed", 2),
        ("+experiment=ground_seg trainer.precision=bf16-mixed", 1),
        ("+experiment=forecast", 1),
    ],
)
def test_every_other_network_resumes_whole_and_logs_to_wandb(train, choice, optimisers):
    """In the precision that it would have on a GPU."""
    command = (*choice.split(), "debug=smoke", "trainer=cpu")
    assert train(*command, "logger=none", *added("Signal", epoch=1), check=False).returncode == -signal.SIGKILL
    resumed = train(*command)
    unbroken = train(*command, "logger=none", "trainer.log_every_n_steps=2")  # Another key, and no more.
    assert "Resuming after epoch 1" in resumed.output and "Epoch 1 of 2" in unbroken.output
    logged = read_offline_run(resumed.folder)
    assert logged.curve("train/loss") == [row["train/loss"] for row in resumed.history if "train/loss" in row] != []
    assert set(logged.media("results")["columns"]) == set(resumed.metrics) - {"format_version"}
    ours, theirs = checkpoint(resumed), checkpoint(unbroken)
    torch.testing.assert_close(ours["state_dict"], theirs["state_dict"], rtol=0, atol=0)
    assert len(ours["optimizer_states"]) == len(ours["lr_schedulers"]) == optimisers
    for one, other in zip(ours["optimizer_states"], theirs["optimizer_states"], strict=True):
        torch.testing.assert_close(one["state"], other["state"], rtol=0, atol=0)
    assert ours["lr_schedulers"] == theirs["lr_schedulers"]


@pytest.mark.parametrize(("steps", "cause"), [(3, "the loss is NaN"), (4, "weights are NaN")])
def test_nan_stops_the_run_and_keeps_the_last_good_checkpoint(train, steps, cause):
    run = train(*QUIET, f"seed={steps}", *added("SpoilWeights", steps=steps), check=False)
    assert run.returncode == 1 and cause in run.output and "last.ckpt" in run.output and "Traceback" not in run.output
    assert checkpoint(run)["epoch"] == 0 and not (run.folder / "metrics.json").exists()
    assert all(values.isfinite().all() for values in checkpoint(run)["state_dict"].values())


def test_a_checkpoint_is_tested_without_training_and_only_as_the_model_that_it_is(train, unbroken, untrained):
    given = f"checkpoint={unbroken.folder}/checkpoints/best.ckpt"
    tested = train(*QUIET, untrained, given, "trainer=ddp_cpu")
    assert "Epoch" not in tested.output and tested.weights == unbroken.weights
    assert tested.metrics["test/ate"] == unbroken.metrics["test/ate"]
    # These weights would fit, and give wrong poses.
    refused = train(*QUIET, given, "ablation=no_ground", check=False)
    assert refused.returncode == 1 and "model.network.sampling.ground=remove" in refused.output


def test_a_checkpoint_that_would_run_code_or_is_not_ours_is_refused(unbroken, tmp_path):
    class Planted:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    file = tmp_path / "given.ckpt"
    for contents in (checkpoint(unbroken) | {"extra": Planted()}, checkpoint(unbroken) | {"format_version": 2}, [1]):
        torch.save(contents, file)
        with pytest.raises(InputError, match=r"given\.ckpt"):
            read_checkpoint(file)
    assert not (tmp_path / "ran").exists()


def test_two_processes_train_as_one_does_into_one_folder(train, unbroken):
    shared = train(*ODOMETRY, "trainer=ddp_cpu")
    files = [{path.name for path in run.folder.iterdir()} for run in (shared, unbroken)]
    assert files[0] == files[1] and shared.output.count("Estimated time") == 1
    assert shared.metrics["budget"] == unbroken.metrics["budget"]
    errors = [[row["val/error_m"] for row in run.history if "val/error_m" in row] for run in (shared, unbroken)]
    np.testing.assert_allclose(*errors, rtol=1e-3)
    assert read_offline_run(shared.folder).curve("val/error_m") == errors[0]
    alone = train(*QUIET, f"checkpoint={shared.folder}/checkpoints/best.ckpt")
    assert alone.metrics["test/ate"] == shared.metrics["test/ate"]


def test_a_folder_with_another_runs_results_is_not_overwritten(unbroken):
    before = json.dumps(unbroken.metrics), unbroken.weights
    refused = Run(unbroken.folder, *ODOMETRY, "seed=5").wait(check=False)
    assert refused.returncode == 1 and "other settings" in refused.output
    assert (json.dumps(unbroken.metrics), unbroken.weights) == before and not (unbroken.folder / "error.txt").exists()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("", "choose an experiment"),
        ("+experiment=kitti_odo model=map ablation=no_mask", "ablation=no_mask does not apply"),
        ("+experiment=kitti_odo data.batch_size=abc", "data.batch_size must be a number"),
        ("+experiment=kitti_odo data.batch_size=1.5", "data.batch_size must be a whole number"),
        ("+experiment=kitti_odo data.allow_overlap=no", "data.allow_overlap must be true or false"),
        ("+experiment=kitti_odo +trainer.epochs=3", "has no setting trainer.epochs"),
        ("+experiment=kitti_odo logger=none trainer.precision=half", "Precision 'half' is invalid"),
        ("+experiment=kitti_odo logger=none resume=nowhere.ckpt", "nowhere.ckpt: no such checkpoint"),
        ("+experiment=doom_latency budget=shipped", "has no budget 'shipped'"),
    ],
)
def test_a_wrong_setting_is_one_line(train, overrides, message):
    run = train(*overrides.split(), check=False)
    assert run.returncode == 1 and message in run.output.splitlines()[-1] and "Traceback" not in run.output
