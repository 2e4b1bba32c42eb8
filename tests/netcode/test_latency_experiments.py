"""doom_latency and doom_imitation through train.py."""

import json

import numpy as np
import pytest
from offline_wandb import read_offline_run
from PIL import Image

from deadreckon import Compensator
from deadreckon.cli import main

LATENCY = ("+experiment=doom_latency", "debug=smoke", "trainer=cpu")
IMITATION = ("+experiment=doom_imitation", "debug=smoke", "trainer=cpu")


@pytest.fixture(scope="module")
def sweep(train):
    return train("-m", *LATENCY, "logger=none", "model=nc,sor,drl", "latency_ms=50,200", "pattern=circle", "seed=7")


def metrics(sweep, job):
    return json.loads((sweep.folder / str(job) / "metrics.json").read_text())


def test_a_sweep_scores_every_method_on_the_same_shots_and_trains_once(sweep):
    nc_50, nc, _, sor, _, drl = (metrics(sweep, job) for job in range(6))
    assert sweep.output.count("Epoch 1 of") == 1
    assert nc["test/shots"] == sor["test/shots"] == drl["test/shots"] > 100
    assert nc["test/error"] == pytest.approx(4 * nc_50["test/error"], rel=0.05)
    assert sor["test/error"] < 0.2 * nc["test/error"] and sor["test/hit_rate"] > 0.9 > 0.5 > nc["test/hit_rate"]
    assert nc["test/error_low"] < nc["test/error"] < nc["test/error_high"] and "simulated" in nc["data"]
    assert 0 <= drl["test/action_accuracy_after_change"] <= 1


def test_h_is_chosen_on_validation_and_the_run_keeps_it(sweep):
    assert metrics(sweep, 3)["history"] == Compensator(sweep.folder / "3").guarded.method.history == 3
    assert "Choosing H" in (sweep.folder / "3" / "report.html").read_text()


def test_the_sweeps_report_has_its_figures_replay_and_hit_curves(sweep, tmp_path):
    assert main(["report", str(sweep.folder), "--out", str(tmp_path / "page.html")]) == 0
    page = (tmp_path / "page.html").read_text()
    assert all(f"<td>{metrics(sweep, job)['test/error']:.3g} (" in page for job in range(6))
    assert "data:image/gif" in page and "What an error costs" in page and "always guessing the commonest" in page


@pytest.mark.parametrize("model", ["drl", "gail"])
def test_wandb_gets_the_curves_the_replay_and_the_table(train, model):
    run = train(*IMITATION, f"model={model}", "pattern=circle", "seed=7")
    logged = read_offline_run(run.folder)
    assert len(logged.curve("train/loss")) == 2
    (replay,) = logged.files.glob("media/videos/replay*.gif")
    assert Image.open(replay).n_frames > 20
    assert logged.media("measures")["data"][0][:2] == ["mean error", run.metrics["test/error"]]


def test_a_policy_trained_on_real_matches_serves_a_compensator(train, real_data):
    run = train(*IMITATION, "logger=none", f"data.root={real_data}/players/doom", "data.batches.per_epoch=100")
    assert run.metrics["data"] == "real players (doom)" and run.metrics["test/error"] < 30
    assert "beside the test" in (run.folder / "report.html").read_text()
    players = Compensator(run.folder)
    for tic in range(20):
        players.observe("ann", tic / 35, (16.0 * tic, 0.0), yaw=0.0)
    assert np.linalg.norm(players.predict(26 / 35)["ann"] - [16 * 26, 0]) < 30


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("latency_ms=-50", "latency_ms must be a number from 0"),
        ("model=kalman", "Could not find 'model/kalman'"),
        ("model.history=1", "history (H) must be a whole number from 2"),
        ("model.history=[3,1]", "history (H) must be a whole number from 2"),
        ("pattern=square", "unknown pattern 'square'; choose from left_right"),
        ("latency_ms=5000", "no track is long enough"),
        ("data.root=/no/such/matches", "/no/such/matches: no such folder"),
    ],
)
def test_a_wrong_setting_is_a_clear_error(train, override, message):
    run = train(*LATENCY, "logger=none", override, check=False)
    assert run.returncode == 1 and message in run.output and "Traceback" not in run.output
