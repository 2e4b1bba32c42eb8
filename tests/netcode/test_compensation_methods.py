"""The methods that do not learn, against numpy, geometry and the streaming `Compensator`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_tracks import POSITION_METHODS, along, named_method, scripted

from deadreckon import Compensator
from deadreckon.errors import InputError
from deadreckon.model_folder import StoredModel, save_model
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import CLIENT_METHODS, load_method, make_method, stored_method
from deadreckon.netcode.movement import RUNNING_SPEED, follow_keys, to_points
from deadreckon.netcode.policy import POLICY_KIND
from deadreckon.netcode.policy_network import PolicyNetwork
from deadreckon.netcode.scoring import score
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

ROUGH = Link(200, jitter_ms=30, loss=0.2, reorder=0.1)


def errors(tracks, name, link=None, **settings):
    return score(tracks, link or Link(200), make_method(name, **settings), warm_up_s=0.5).errors


@given(st.sampled_from([("for", 1), ("sor", 2)]), st.integers(2, 20), st.integers(0, 999))
def test_regression_equals_polyfit_however_the_updates_are_spaced(method, history, seed):
    (name, degree), rng = method, np.random.default_rng(seed)
    time, position = rng.uniform(0.01, 0.1, 30).cumsum(), rng.normal(0, 10, (30, 3)).cumsum(axis=0) + 5000
    tracks, horizon = Tracks(time, position, np.zeros(30), np.array([30])), rng.uniform(0, 0.3, 30)
    ours = make_method(name, history=history)(
        Window.of_rows(tracks, tracks.rows_up_to(np.arange(30), history)), horizon
    )
    for row in range(30):
        seen = slice(max(row + 1 - history, 0), row + 1)
        curve = (
            np.polyfit(time[seen] - time[row], position[seen], min(degree, row, history - 1)) if row else position[:1]
        )
        assert ours[row] == pytest.approx(np.polyval(curve, horizon[row]), abs=1e-5)


def test_each_regression_is_exact_on_its_own_degree_and_sor_with_two_positions_is_for():
    line, parabola = along(lambda t: (200 + 90j) * t), along(lambda t: 200 * t + 40j * t * t)
    assert errors(line, "for", ROUGH).max() < 1e-8
    assert errors(parabola, "sor", ROUGH).max() < 1e-6 < 1 < errors(parabola, "for").min()
    assert np.array_equal(errors(parabola, "sor", history=2), errors(parabola, "for", history=2))


def test_sor_circle_is_where_the_quadratic_first_meets_the_circle_of_full_speed():
    tracks = scripted("zigzag")
    outcome = score(tracks, Link(200), make_method("sor_circle"), warm_up_s=0.1)
    ahead = np.linspace(0, 10, 100_001)
    for sample in range(0, len(outcome.rows), 13):
        seen = slice(outcome.rows[sample] - 2, outcome.rows[sample] + 1)
        curve = np.polyval(np.polyfit(np.arange(-2, 1) / 35, tracks.position[seen], 2), ahead[:, None])
        outside = np.linalg.norm(curve - outcome.late[sample], axis=1) >= 0.2 * RUNNING_SPEED
        assert outside.any() and outcome.estimate[sample] == pytest.approx(curve[outside.argmax()], abs=0.3)


@pytest.mark.parametrize("speed", [0, 3])
def test_sor_circle_falls_back_to_sor_where_the_curve_stays_inside(speed):
    assert errors(along(lambda t: speed * t), "sor_circle").max() < 1e-6


def test_sor_circle_keeps_the_height_of_a_slow_player_who_takes_a_stair():
    players = Compensator("sor_circle", max_speed=2000)
    for tic in range(10):
        players.observe("ann", tic / 35, (tic, 0, 24 * (tic == 9)))
    assert players.predict(9 / 35 + 0.2)["ann"] == pytest.approx([9 + 0.2 * RUNNING_SPEED, 0, 24], abs=1e-3)


@pytest.mark.parametrize("name", ["dr", "maadr"])
def test_dead_reckoning_keeps_within_its_threshold_and_a_wider_one_sends_less(name):
    tracks = scripted("zigzag")
    tight, loose = (score(tracks, Link(0), make_method(name, threshold=limit, heartbeat_ms=5000)) for limit in (1, 8))
    assert tight.errors.max() <= 1 < 4 < loose.errors.max() <= 8
    assert loose.messages_per_s < tight.messages_per_s < 35


def test_on_a_straight_run_dead_reckoning_sends_only_its_heartbeat():
    outcome = score(along(lambda t: 100 * t, 3500), Link(200), make_method("dr", heartbeat_ms=1000), warm_up_s=0.5)
    assert outcome.messages_per_s == pytest.approx(1, abs=0.02) and outcome.errors.max() < 1e-6


def test_maadr_holds_the_still_accelerates_the_straight_and_follows_arcs():
    assert errors(along(lambda t: 0 * t + 7), "maadr").max() == 0
    assert errors(along(lambda t: 100 * t + 50 * t * t), "maadr").max() < 1e-6
    circle = along(lambda t: 150 * np.exp(2j * t))
    assert errors(circle, "maadr", threshold=0).max() < 0.2 * errors(circle, "dr", threshold=0).min()


@pytest.mark.parametrize(("keys", "link"), [((50, -40, 0), ROUGH), ((25, 0, 0), Link(50)), ((50, 0, 4), Link(300))])
def test_physics_is_exact_while_the_keys_are_held(keys, link):
    path, yaw = follow_keys(np.tile(keys, (80, 1)), 30)
    tracks = Tracks(np.arange(80) / 35, to_points(path), yaw % 360, np.array([80]))
    assert errors(tracks, "physics", link).max() < 1e-6 < 0.05 < errors(tracks, "for", link).max()


@pytest.mark.parametrize("link", [Link(200), ROUGH])
@pytest.mark.parametrize("name", POSITION_METHODS)
def test_streamed_predictions_equal_batched_ones(name, link, tmp_path):
    method, tracks = named_method(name), scripted("circle", episodes=1)
    if name == "policy":
        weights = {key: values.numpy() for key, values in PolicyNetwork(16).state_dict().items()}
        save_model(tmp_path, StoredModel(POLICY_KIND, {}, weights))
        method = load_method(name := tmp_path)
    players, outcome = Compensator(name, max_horizon_ms=2000), score(tracks, link, method)

    sent, motion = method.send(tracks, link.due(tracks))
    delivery = link.carry(tracks, sent)
    on_the_way = sorted(zip(delivery.arrival, delivery.rows, strict=True))
    for now, batched in zip(tracks.time[outcome.rows] + link.latency_ms / 1000, outcome.estimate, strict=True):
        while on_the_way and on_the_way[0][0] <= now + 1e-9:
            row = on_the_way.pop(0)[1]
            added = () if motion is None else motion[row]
            players.observe("ann", tracks.time[row], tracks.position[row], tracks.yaw[row], *added)
        if now > 0.6:  # The guards take the first steps of a track for a possible teleport.
            assert players.predict(now)["ann"] == pytest.approx(batched, abs=1e-4)


@pytest.mark.parametrize("name", CLIENT_METHODS)
def test_a_stored_method_comes_back_with_its_settings(name, tmp_path):
    method = make_method(name, **{"sor": {"history": 5}, "dr": {"threshold": 9}}.get(name, {}))
    save_model(tmp_path / "model", stored_method(name, method))
    loaded = load_method(tmp_path)
    assert type(loaded) is type(method) and vars(loaded) == vars(method)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("kalman", {}, "unknown method 'kalman'; choose from .*sor_circle"),
        ("sor", {"history": 1}, r"history \(H\) must be a whole number from 2"),
        ("for", {"history": 2.5}, r"history \(H\) must be a whole number"),
        ("nc", {"history": 3}, "nc has no setting 'history'"),
        ("dr", {"threshold": -1}, "threshold must be a number"),
        ("rewind", {}, "a remedy on the server"),
    ],
)
def test_a_wrong_method_or_setting_is_refused(name, settings, message):
    with pytest.raises(InputError, match=message):
        load_method(name, **settings)
