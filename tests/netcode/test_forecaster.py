"""The forecaster: its network, its ONNX graph, its samples, and fitting one to another game."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from doom_levels import two_rooms, wad
from game_files import wandering, write_match

from datamodules.forecast_matches import MatchFiles
from datamodules.forecast_samples import CLEAN_LINK, Match, Samples, augment
from datamodules.forecasts import Forecasts
from deadreckon import Compensator
from deadreckon.errors import InputError
from deadreckon.model_folder import SHIPPED, load_model
from deadreckon.netcode.comparison import score_with_radii
from deadreckon.netcode.forecast.inputs import HISTORY, KNOTS_S, level_inputs, motion_inputs
from deadreckon.netcode.forecast.network import ForecastNetwork
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.level_files import load_level
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import load_method
from deadreckon.netcode.movement import follow_keys, to_points
from deadreckon.netcode.player_files import read_match
from deadreckon.netcode.scoring import score
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window


@pytest.fixture
def hall(tmp_path):
    """Two players in a level with a ledge."""
    (tmp_path / "hall.wad").write_bytes(wad(two_rooms(step=-16)))
    rows = [(time, player, x + 500, y + 250, z, yaw) for time, player, x, y, z, yaw in wandering(2, speed=300)]
    return Match("hall", read_match(write_match(tmp_path / "hall.csv", rows)), load_level(tmp_path / "hall.wad"))


def windows(tracks):
    return Window.of_rows(tracks, tracks.rows_up_to(np.arange(len(tracks)), HISTORY))


def run_in_torch(network, window, level, horizon):
    inputs = motion_inputs(window) | level_inputs(window, level, 16, network.usual_speed.item())
    tensors = {name: torch.from_numpy(values) for name, values in inputs.items()}
    with torch.no_grad():
        return [values.numpy() for values in network(**tensors, horizon=torch.tensor(horizon, dtype=torch.float32))]


def test_untrained_it_holds_the_keys_as_the_movement_model_does():
    path, yaw = follow_keys(np.tile((50, -40, 0), (60, 1)), 30)
    tracks, network = Tracks(np.arange(60) / 35, to_points(path), yaw, np.array([60])), ForecastNetwork(8, 1)
    network.usual_speed.fill_(580)
    moved, _ = run_in_torch(network, windows(tracks), None, np.full(60, 7 / 35))
    assert moved[2:-7] == pytest.approx(to_points(path[9:] - path[2:-7]), abs=0.01)


def test_the_shipped_graph_is_the_network_with_the_shipped_weights(hall):
    stored, window = load_model(SHIPPED / "forecaster-doom"), windows(hall.tracks)
    network = ForecastNetwork(stored.settings["width"], stored.settings["depth"])
    network.load_state_dict({name: torch.from_numpy(values) for name, values in stored.weights.items()})
    horizon = np.linspace(0, 0.7, len(hall.tracks))
    for level in (hall.level, None):
        position, radius = load_method("forecaster-doom").on_level(level).forecast(window, horizon)
        moved, torch_radius = run_in_torch(network, window, level, horizon)
        assert (position - window.newest)[:, :2] == pytest.approx(moved, abs=0.1)
        assert radius == pytest.approx(torch_radius, rel=0.01, abs=0.01)
    assert b".py" not in stored.onnx


def test_no_motion_is_so_odd_that_the_forecast_is_not_finite():
    rng, shape = np.random.default_rng(0), (500, HISTORY)
    steps = rng.choice([0, 0, 1e-9, 10, -10, 1e3, 1e12], (*shape, 3))
    steps[::2] = steps[::2, :1]
    time = np.cumsum(rng.choice([2e-6, 1 / 35, 1e3], shape), axis=1)
    time[::2] = np.arange(HISTORY) / 35
    window = Window(
        time - time[:, -1:], steps.cumsum(axis=1), rng.choice([0, 1e9, np.nan], shape), np.full(500, HISTORY)
    )
    for values in load_method("forecaster-doom").forecast(window, rng.uniform(0, 10, 500)):
        assert np.isfinite(values).all()


def test_streamed_forecasts_and_radii_equal_batched_ones(hall, tmp_path):
    tracks, players = hall.tracks, Compensator("forecaster-doom", level=tmp_path / "hall.wad")
    outcome, radii = score_with_radii(tracks, Link(150), Guarded(load_method("forecaster-doom"), level=hall.level))
    for sample, row in enumerate(outcome.rows[outcome.episode == 0]):
        for name, its_row in (("ann", row), ("bob", row + tracks.lengths[0])):
            players.observe(name, tracks.time[row], tracks.position[its_row], tracks.yaw[its_row])
        assert players.predict(tracks.time[row] + 0.15)["ann"] == pytest.approx(outcome.estimate[sample], abs=0.01)
        assert players.radii(tracks.time[row] + 0.15)["ann"] == pytest.approx(radii[sample], rel=1e-3)


def test_a_mirrored_sample_is_the_sample_of_the_mirrored_match(tmp_path):
    batches, walls = [], np.array([[100, -50, 300, 200], [-100, -200, -150, 300]])
    for side in (1, -1):
        rows = [(time, player, x, side * y, z, side * yaw) for time, player, x, y, z, yaw in wandering(2)]
        match = Match("", read_match(write_match(tmp_path / "match.csv", rows)), load_level(walls * [1, side, 1, side]))
        batches.append(Samples([match], CLEAN_LINK, 16, 500, 0, with_trails=True).draw(100, np.random.default_rng(0)))
    augment(batches[0], np.random.default_rng(0))
    for name in ("offset", "path", "yaw", "others", "clearance", "trails"):
        mirrored, expected = (batch[name][::2].reshape(50, -1) for batch in batches)
        assert np.isclose(mirrored, expected, atol=0.1, equal_nan=True).all(axis=1).mean() > 0.8, name


def test_no_training_sample_reaches_into_validation_or_test(tmp_path):
    files = MatchFiles(write_match(tmp_path / "match.csv", wandering(10)), None, fold=0, folds=5)
    train, val, test = (files.split(split)[0] for split in ("train", "val", "test"))
    assert train.tracks.time.max() < val.tracks.time.min() < val.tracks.time.max() < test.tracks.time.min()
    samples = Samples([train], CLEAN_LINK, 0, 500, 0)
    paths = samples.draw(len(samples), np.random.default_rng(0), repeats=False)["path"]
    assert np.isnan(paths[..., 0]).sum(axis=0) == pytest.approx(2 * (KNOTS_S * 35 - 1))


def test_a_tested_level_is_in_neither_training_nor_pretraining(tmp_path):
    for folder, names in {
        "dm": ["dm_a_2p", "dm_a_3p", "dm_b_2p", "dm_c_2p"],
        "pve": ["solo_a_1p", "solo_d_1p"],
    }.items():
        (tmp_path / folder).mkdir()
        for name in names:
            write_match(tmp_path / folder / f"{name}_abcdef.csv", wandering(3))
    matches = {"fold": 0, "folds": 3, "hit_radius": 16}
    data = Forecasts(None, tmp_path / "dm", tmp_path / "pve", None, matches, {}, {}, {})
    levels = {split: [match.name.split("_")[1] for match in data.matches(split)] for split in ("train", "val", "test")}
    assert levels == {"train": ["b", "c"], "val": ["b", "c"], "test": ["a", "a"]}
    assert [file.stem for file in data._pretraining_files] == ["solo_d_1p_abcdef"]


def test_one_command_fits_a_forecaster_to_a_game_in_metres_with_y_up(train, tmp_path):
    rows = [(time, player, y, z, x) for time, player, x, y, z, _ in wandering(40, hz=60, speed=6)]
    match = write_match(tmp_path / "my game.csv", rows, ("time", "player", "x", "y", "z"))
    settings = f"data.root='{match}'", "data.up=y", "model.width=32", "model.depth=1", "data.batches.size=128"
    run = train("+experiment=forecast", *settings, "budget=quick", "logger=none")
    assert run.metrics["test/ratio"] < 0.5 and 0.6 < run.metrics["test/coverage"] <= 1
    assert (run.folder / "report.html").is_file()

    # It was trained without walls or yaw, so being given them must not confuse it.
    bare, informed = Compensator(run.folder, up="y"), Compensator(run.folder, up="y", level=[[900, 0, 900, 9]])
    for time, player, *position in rows[2200:2260]:
        bare.observe(player, time, position)
        informed.observe(player, time, position, yaw=40)
    assert bare.predict(time + 0.2)["ann"].tolist() == informed.predict(time + 0.2)["ann"].tolist()
    assert bare.predict(time + 0.2)["ann"] == pytest.approx(rows[2271][2:], abs=0.15)

    # It reads trails, which a stream builds up as the scorer does.
    tracks, players = read_match(match, "y"), Compensator(run.folder)
    method = Guarded(load_method(run.folder))
    batched = score(tracks, Link(200), method).estimate
    for row in range(1500):
        for name, its_row in (("ann", row), ("bob", row + tracks.lengths[0])):
            players.observe(name, tracks.time[row], tracks.position[its_row])
        assert players.predict(tracks.time[row] + 0.2)["ann"] == pytest.approx(batched[row], abs=1e-3)
    without_trails = method(
        Window.of_rows(tracks, tracks.rows_up_to(np.arange(1500), method.history)), np.full(1500, 0.2)
    )
    assert np.abs(without_trails - batched[:1500]).max() > 1e-2


def test_it_runs_with_no_torch_and_with_telemetry_off():
    script = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', 0); from deadreckon import Compensator;"
        "Compensator('forecaster-doom'); print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False 1\n"


def test_a_damaged_graph_is_refused(tmp_path):
    shutil.copytree(SHIPPED / "forecaster-doom", tmp_path / "model")
    (tmp_path / "model/model.onnx").write_bytes(b"not a graph")
    with pytest.raises(InputError, match=r"damaged.*model\.onnx"):
        Compensator(tmp_path)


def test_the_shipped_model_halves_the_error_on_a_match_that_it_learned_from(real_data):
    match = real_data / "players/doom/dm_2015-12-14_dm18_2p_bfcffb.csv"
    tracks, level = read_match(match), load_level(match.with_suffix(".wad"))
    outcome, radii = score_with_radii(tracks, Link(200), Guarded(load_method("forecaster-doom"), level=level))
    assert outcome.errors.mean() < 0.5 * score(tracks, Link(200), load_method("for")).errors.mean()
    assert 0.87 < (outcome.errors <= radii).mean() < 0.94
