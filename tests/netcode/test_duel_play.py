"""The duel's server and clients together, on a virtual clock."""

from pathlib import Path

import numpy as np
import pytest
from virtual_duel import CLIENT_EPOCH, KEYS, Scripted, VirtualDuel, bots_play

from deadreckon.errors import DeadreckonError, InputError
from deadreckon.model_folder import save_model
from deadreckon.netcode.arena import open_arena
from deadreckon.netcode.duel.body import REACH, SPAWNS, Body
from deadreckon.netcode.duel.bots import Marksman, opponent_bot
from deadreckon.netcode.duel.menu import BUILT_IN, named_sources
from deadreckon.netcode.duel.packets import NAME_BYTES, Mode, Settings
from deadreckon.netcode.duel.player import Keys
from deadreckon.netcode.duel.saving import MATCH_FILE, save_duel
from deadreckon.netcode.duel.scoreboard import settled
from deadreckon.netcode.duel.server_clock import ServerClock
from deadreckon.netcode.duel.wire import SILENCE_S
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import make_method, stored_method
from deadreckon.netcode.player_files import read_match
from deadreckon.netcode.recording import Recording
from deadreckon.netcode.scoring import score
from deadreckon.report.duel import scoreboard_text, write_report


@pytest.mark.parametrize("method", BUILT_IN)
def test_every_method_errs_as_the_offline_scorer_says(method):
    figures = bots_play(method, seconds=3, latency_ms=200).figures
    assert figures["error"] > 0.1
    assert figures["error"] == pytest.approx(figures["offline_error"], rel=0.01)


@pytest.mark.parametrize(("method", "latency_ms", "uplink_ms"), [("nc", 50, 0), ("sor", 300, 0), ("for", 100, 60)])
def test_the_saved_recording_gives_the_same_error_frame_by_frame(tmp_path, method, latency_ms, uplink_ms):
    duel = bots_play(method, latency_ms=latency_ms, uplink_ms=uplink_ms)
    save_duel(tmp_path, duel.history)
    outcome = score(Recording(tmp_path).tracks, Link(latency_ms, uplink_ms=uplink_ms), make_method(method))
    live = settled(duel.entries[0].stints[0])
    assert len(live) > 100
    np.testing.assert_allclose([s.error for s in live], outcome.errors[[s.row for s in live]], atol=1e-6)
    assert duel.figures["measured_latency_ms"] == pytest.approx(latency_ms, abs=0.1)
    assert duel.figures["tics_per_second"] == pytest.approx(35, abs=0.3)


def test_a_snapshot_takes_the_latency_asked_for_by_the_true_clock():
    duel = bots_play("nc", latency_ms=130)
    ages_ms = [1000 * (time - scene.snapshot.beat / 35) for time, scene in duel.scenes]
    assert 130 <= min(ages_ms) <= np.median(ages_ms) < 135
    assert duel.host.client.clock.offset_s == pytest.approx(-CLIENT_EPOCH, abs=1e-4)


@pytest.mark.parametrize("method", ["for", "maadr"])
def test_on_a_bad_link_the_latency_and_the_error_still_agree(method):
    duel = bots_play(method, seconds=15, latency_ms=150, jitter_ms=20, loss=0.1)
    assert duel.figures["measured_latency_ms"] == pytest.approx(150, abs=5)
    assert duel.figures["error"] == pytest.approx(duel.figures["offline_error"], rel=0.1)
    assert np.mean(np.diff([scene.snapshot.beat for _, scene in duel.scenes]) == 0) > 0.15


def test_the_worst_link_allowed_can_be_played():
    figures = bots_play("sor", seconds=6, latency_ms=1000, jitter_ms=250, loss=0.9, uplink_ms=1000).figures
    assert figures["shots"] > 10
    assert figures["error"] == pytest.approx(figures["offline_error"], rel=0.2)


def test_the_clock_estimate_ignores_probes_that_were_held_up_one_way():
    clock, rng = ServerClock(), np.random.default_rng(0)
    for asked_at in range(100):
        held_up = rng.exponential(0.2) * (asked_at % 5 < 2)
        clock.add(asked_at, 500 + asked_at + 0.05, asked_at + 0.1 + held_up)
    assert clock.offset_s == pytest.approx(500, abs=1e-6)


def test_compensation_restores_the_hits_that_latency_costs():
    rates = [
        bots_play(method, "circle", 8, latency_ms=latency_ms).figures["hit_rate"]
        for method, latency_ms in (("nc", 0), ("nc", 200), ("physics", 200))
    ]
    assert rates[0] == 1
    assert rates[1] < 0.5
    assert rates[2] > 0.9


def test_dead_reckoning_leaves_the_opponent_out_of_most_snapshots():
    duel = bots_play("maadr", "circle", latency_ms=100)
    assert 0.1 < np.mean([scene.snapshot.has_update for _, scene in duel.scenes]) < 0.4


def test_rewind_hits_the_opponent_where_it_no_longer_is():
    late = bots_play("nc", latency_ms=200).figures
    (rewound,) = bots_play("sor", latency_ms=200, remedy=Mode.REWIND).figures["scoreboard"]
    assert (rewound["method"], rewound["hit_rate"], rewound["offline_error"]) == ("rewind", 1, pytest.approx(0))
    assert rewound["error"] == pytest.approx(0, abs=1e-6)
    assert rewound["rewind_distance"] == pytest.approx(late["error"], rel=0.01)


@pytest.mark.parametrize("loss", [0, 0.3])
def test_wait_is_exact_and_slows_everyone(loss):
    duel = bots_play("sor", seconds=8, latency_ms=100, loss=loss, remedy=Mode.WAIT)
    (waited,) = duel.figures["scoreboard"]
    assert (waited["method"], waited["hit_rate"], waited["error"]) == ("wait", 1, pytest.approx(0, abs=1e-6))
    assert 100 < waited["added_delay_ms"] < 150
    assert duel.figures["tics_per_second"] == pytest.approx(1000 / waited["added_delay_ms"], rel=0.02)


def test_own_player_moves_at_once_and_the_server_agrees():
    def script(_, scene):
        return Keys(50, -40 * (scene.tic > 70), 3) if scene.tic >= 40 else None

    with VirtualDuel() as duel:
        duel.seat(Scripted(script, latency_ms=300, uplink_ms=100, loss=0.2)).play()
    bodies = duel.history.paths[0].bodies
    first_move = next(scene for _, scene in duel.scenes if scene.own.position != SPAWNS[0].position)
    assert first_move.tic == 40
    assert first_move.snapshot.tic < 28
    for _, scene in duel.scenes:
        if scene.tic < len(bodies):
            np.testing.assert_allclose(scene.own.pose, bodies[scene.tic].pose, atol=1e-6)


def test_the_recorded_keys_lead_the_real_engine_along_the_same_path(tmp_path):
    save_duel(tmp_path, bots_play("nc", "circle", seconds=2).history)
    tracks = Recording(tmp_path).tracks
    with open_arena() as arena:
        played = arena.play(SPAWNS[1].pose, tracks.keys[1:])
    assert np.ptp(tracks.position) > 100
    np.testing.assert_allclose(played[:, :2], tracks.position[1:], atol=1)
    np.testing.assert_allclose(read_match(tmp_path / MATCH_FILE).position[len(tracks) :], tracks.position, atol=1e-3)


def test_a_player_slides_along_a_wall():
    body = Body(complex(REACH - 30, 0), 45)
    for _ in range(30):
        body = body.after(50, 0, 45)
    assert (body.position.real, body.step.real) == (REACH, 0)
    assert body.step.imag > 10


@pytest.mark.parametrize("opponent", ["left_right", "zigzag", "circle", "bc", "gail"])
def test_bots_keep_moving_and_stay_clear_of_the_walls(opponent):
    poses = bots_play("nc", opponent, seconds=12).history.paths[1].poses()
    assert np.hypot(*np.diff(poses[:, :2], axis=0).T).mean() > 3
    assert np.abs(poses[:, :2]).max() < REACH


def test_the_ghost_is_where_the_opponent_truly_is():
    duel = bots_play("nc", "circle", latency_ms=300, ghost=True)
    frames = [scene for _, scene in duel.scenes if 30 < scene.snapshot.tic < 120]
    true = np.array([duel.history.paths[1].position_at(scene.snapshot.tic / 35 + 0.3) for scene in frames])
    assert np.abs([scene.ghost.position for scene in frames] - true).max() < 1
    assert np.abs([scene.opponent.position for scene in frames] - true).min() > 40


def test_blending_draws_a_smoother_path():
    def roughness(smooth):
        duel = bots_play("sor", latency_ms=200, smooth=smooth)
        return np.abs(np.diff([scene.opponent.position for _, scene in duel.scenes[20:]], 2)).max()

    assert roughness(True) < 0.7 * roughness(False)


def test_switching_in_mid_game_gives_a_row_for_each_choice(tmp_path):
    choices = [
        {"method": "nc", "latency_ms": 100},
        {"method": "dr", "latency_ms": 300},
        {"remedy": Mode.WAIT, "latency_ms": 50},
        {"remedy": Mode.REWIND},
        {"remedy": Mode.PLAIN, "method": "nc", "latency_ms": 100},
    ]

    def script(player, scene):
        player.settings = player.settings._replace(**choices[min(int(duel.clock.time / 3), 4)])
        return Marksman.act(player, scene)

    with VirtualDuel(["nc", "dr"], seconds=14) as duel:
        duel.seat(Scripted(script, **choices[0])).play()
    rows = duel.figures["scoreboard"]
    assert [(r["method"], r["latency_ms"]) for r in rows] == [("nc", 100), ("dr", 300), ("wait", 50), ("rewind", 50)]
    assert len(duel.entries[0].stints) == 2
    for row in rows:
        assert row["shots"] > 3
        assert row["measured_latency_ms"] == pytest.approx(row["latency_ms"], abs=5)
        assert row["error"] == pytest.approx(row["offline_error"], rel=0.03, abs=0.5)
    assert len(scoreboard_text(duel.entries).splitlines()) == 5


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs" / "duel.md").read_text(encoding="utf-8")
    names = {}
    exec(page.partition("```python")[2].partition("```")[0], names)
    assert (names["x"], names["y"]) == pytest.approx((350 * 0.27, 0))


def test_a_runs_folder_is_played_and_its_name_stays_text(tmp_path):
    folder = tmp_path / "<script>$a^$ é"
    save_model(folder / "model", stored_method("dr", make_method("dr", threshold=20)))
    duel = bots_play(folder, latency_ms=100)
    assert duel.figures["error"] == pytest.approx(duel.figures["offline_error"], rel=0.01)
    assert duel.figures["error"] > bots_play("dr", latency_ms=100).figures["error"]
    write_report(tmp_path / "report.html", duel.history, duel.entries, {})
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;$a^$ é" in page
    assert "<script>" not in page
    with pytest.raises(InputError, match="is no opponent"):
        opponent_bot(str(folder), Settings(), 0)


def test_runs_folders_get_names_of_their_own_that_fit_a_packet(tmp_path):
    folders = [tmp_path / name for name in ("sor", "a/0", "b/0", "wait", "é" * 100, "é" * 101)]
    for folder in folders:
        save_model(folder, stored_method("nc", make_method("nc")))
    sources = named_sources(["sor", *map(str, folders)])
    assert list(sources.values()) == ["sor", *folders]
    assert "wait" not in sources
    assert max(len(name.encode()) for name in sources) <= NAME_BYTES


@pytest.mark.parametrize("remedy", [Mode.PLAIN, Mode.WAIT])
@pytest.mark.parametrize("says_goodbye", [True, False])
def test_the_server_plays_on_when_a_client_leaves(says_goodbye, remedy):
    def script(player, scene):
        player.has_quit = says_goodbye and scene.tic > 20
        return Keys(50)

    with VirtualDuel(seconds=SILENCE_S + 4) as duel:
        duel.seat(Marksman(Settings(remedy=remedy)), Scripted(script))
        duel.opponent.dies_at = 1.5
        duel.play()
    leaver = duel.history.paths[1]
    assert duel.history.seconds == pytest.approx(SILENCE_S + 4, abs=0.1)
    assert duel.history.tic > leaver.last_present_tic + 70
    assert not duel.scenes[-1][1].snapshot.opponent_present
    assert abs(leaver.bodies[-1].step) < 0.1


def test_a_guest_can_come_back():
    def script(player, scene):
        player.has_quit = scene.tic > 35

    with VirtualDuel(seconds=5) as duel:
        duel.seat(Marksman(Settings(person=True)), Scripted(script, person=True))
        duel.nodes.append(duel.new_client(KEYS[1], Scripted(lambda *_: Keys(side=40, fire=True), person=True)))
        duel.play()
    keys = np.array(duel.history.paths[1].keys)
    assert not keys[:35].any()
    assert (keys[70:, 1] == 40).all()
    assert [row["player"] for row in duel.figures["scoreboard"]] == ["host", "opponent"]


def test_the_duel_ends_with_its_last_person_and_records_that_person(tmp_path):
    def script(player, scene):
        player.has_quit = scene.tic >= 70
        return Keys(side=24)

    with VirtualDuel(seconds=60) as duel:
        duel.seat(Scripted(script, person=True)).play()
    assert duel.history.tic < 75
    save_duel(tmp_path, duel.history)
    assert set(Recording(tmp_path).tracks.keys[10:, 1]) == {24}


def test_a_client_with_the_wrong_key_is_told_so():
    with VirtualDuel(seconds=60) as duel, pytest.raises(DeadreckonError, match="the code is wrong"):
        duel.nodes.append(duel.new_client(b"guessing", Marksman(Settings())))
        duel.play()
    assert not duel.server.has_started


def test_a_player_who_lets_go_comes_to_rest_where_the_engine_does():
    keys, bodies = np.array([(50, -40, 0)] * 10 + [(0, 0, 0)] * 110), [SPAWNS[1]]
    for forward, side, _ in keys:
        bodies.append(bodies[-1].after(forward, side, SPAWNS[1].yaw))
    with open_arena() as arena:
        played = arena.play(SPAWNS[1].pose, keys)
    assert bodies[-1].step == 0
    np.testing.assert_allclose(played[-1, :2], bodies[-1].pose[:2], atol=0.1)  # Coasting on adds 0.6.


def test_a_trained_method_can_be_switched_to_while_the_opponent_rests():
    def switch(player, scene):
        if scene.tic == 130:
            player.settings = player.settings._replace(method="bc")

    opponent = Scripted(lambda _, scene: Keys(50) if scene.tic < 10 else None)
    with VirtualDuel(["nc", "bc"], seconds=5) as duel:
        duel.seat(Scripted(switch, method="nc"), opponent).play()
    assert [entry.figures["method"] for entry in duel.entries] == ["nc", "bc"]
