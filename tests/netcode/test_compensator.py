"""What players complain of must not happen through `Compensator`, whatever the method; and `Smoother`."""

import functools
import tracemalloc

import numpy as np
import pytest
from doom_levels import crosses, two_rooms, wad
from scripted_tracks import scripted

from deadreckon import Compensator, Smoother
from deadreckon.errors import InputError
from deadreckon.netcode.guards import Guarded
from deadreckon.netcode.link import Link
from deadreckon.netcode.methods import CLIENT_METHODS, SHIPPED_METHODS, load_method
from deadreckon.netcode.roster import Roster
from deadreckon.netcode.smoothing_cost import SmoothedRun

TIC = 1 / 35
RUN = 14.0
every_method = pytest.mark.parametrize("method", [*CLIENT_METHODS, *SHIPPED_METHODS])
shared = functools.cache(load_method)


def eastwards(tics, start=(0, 0), first_tic=0):
    return [((first_tic + tic) * TIC, (start[0] + RUN * tic, start[1], 0), 0.0) for tic in range(tics)]


def curving(tics=40):
    return [
        (tic * TIC, (200 * np.sin(tic / 15), -200 * np.cos(tic / 15), 0), np.degrees(tic / 15)) for tic in range(tics)
    ]


def fed(method, updates, **settings):
    players = Compensator(shared(method), **settings)
    for update in updates:
        players.observe("ann", *update)
    return players


@every_method
def test_nobody_is_drawn_through_a_wall(method):
    walls = np.array([[300, -200, 330, 20], [330, 20, 250, 200]], dtype=float)
    players = fed(method, [], level=walls)
    display = Smoother(players, half_life_ms=200)
    for time, position, yaw in eastwards(23):
        players.observe("ann", time, position, yaw)
        for drawn in (players.predict(time + 0.5), display.predict(time + 0.3)):
            assert not crosses(position, drawn["ann"], walls)


def test_walls_come_from_a_wad_too(tmp_path):
    (tmp_path / "hall.wad").write_bytes(wad(two_rooms()))
    players = fed("for", eastwards(20, (200, 100)), level=tmp_path / "hall.wad")
    assert players.predict(20 * TIC + 0.3)["ann"] == pytest.approx((496, 100, 0), abs=0.5)


@every_method
@pytest.mark.parametrize(
    "before", [eastwards(30), [(tic * TIC, (0, 0, 0), 0) for tic in range(30)]], ids=["run", "rest"]
)
@pytest.mark.parametrize("pause_tics", [0, 100])
def test_nobody_slides_across_the_map_after_a_teleport_or_respawn(method, before, pause_tics):
    players = fed(method, before)
    display = Smoother(players)
    display.predict(29 * TIC + 0.2)
    for number, (time, position, yaw) in enumerate(eastwards(30, (-300, 500), 30 + pause_tics)):
        players.observe("ann", time, position, yaw)
        for drawn in (players.predict(time + 0.2), display.predict(time + 0.2)):
            assert np.linalg.norm(drawn["ann"] - position) <= (1.3 * 7 * RUN if number else 0)
    assert players.predict((29.5 + pause_tics) * TIC)["ann"].tolist() == list(before[-1][1])


@every_method
def test_nobody_flies_off_when_updates_stop(method):
    players = fed(method, curving())
    held = players.predict(39 * TIC + 0.5)["ann"]
    assert players.predict(1e6)["ann"] == pytest.approx(held)
    assert np.linalg.norm(held - curving()[-1][1]) < 400


@every_method
def test_late_repeated_and_reordered_updates_give_what_orderly_ones_do(method):
    updates, rng = curving(100), np.random.default_rng(0)
    shuffled = [updates[index] for index in rng.permutation(np.tile(np.arange(100), 2))]
    assert fed(method, shuffled).predict(3)["ann"].tolist() == fed(method, updates).predict(3)["ann"].tolist()


@every_method
@pytest.mark.parametrize("before", [eastwards(100, first_tic=9000), [(1e9, (5, 5, 0), 0)]], ids=["reset", "false time"])
def test_nobody_stays_frozen_when_the_clock_goes_back(method, before):
    repeated = [update for update in curving() for _ in range(2)]
    after, fresh = fed(method, before + repeated), fed(method, curving())
    assert after.predict(1.3)["ann"].tolist() == fresh.predict(1.3)["ann"].tolist()


def test_smoother_does_not_glide_from_the_old_clocks_place():
    players = fed("for", [(1e9, (5000, 5000, 0), 0)])
    display = Smoother(players)
    for time, position, yaw in eastwards(16):
        players.observe("ann", time, position, yaw)
        drawn = display.predict(time + 0.1)["ann"]
    assert drawn == pytest.approx(players.predict(time + 0.1)["ann"])


def test_very_old_updates_among_fresh_ones_are_no_new_clock():
    fresh = eastwards(40, first_tic=9000)
    players = fed("for", [update for pair in zip(fresh, curving(), strict=True) for update in pair])
    assert players.predict(9046 * TIC)["ann"] == pytest.approx((46 * RUN, 0, 0))


@every_method
def test_a_unix_clock_and_far_coordinates_lose_no_precision(method):
    far = [(time + 1.7e9, np.add(position, 1e7), yaw) for time, position, yaw in curving()]
    assert fed(method, far).predict(1.7e9 + 1.3)["ann"] - 1e7 == pytest.approx(
        fed(method, curving()).predict(1.3)["ann"], abs=0.1
    )


@every_method
def test_one_update_is_returned_and_the_past_is_interpolated(method):
    assert fed(method, [(5.0, (1, 2, 3), 90)]).predict(5.3)["ann"].tolist() == [1, 2, 3]
    assert fed(method, eastwards(40)).predict(2.5 * TIC)["ann"] == pytest.approx((2.5 * RUN, 0, 0))


@every_method
def test_a_refused_update_leaves_the_state_as_it_was(method):
    players = fed(method, curving())
    before = players.predict(1.3)["ann"].tolist()
    good = {"time": 1.2, "position": (0, 0, 0), "yaw": 0}
    faults = [{"time": np.nan}, {"yaw": np.inf}, {"time": "1"}, {"velocity": (np.nan, 0, 0)}]
    faults += [{"position": value} for value in ((0, np.nan, 0), (0,), "abc", None, np.zeros((3, 1)), (1e300, 0, 0))]
    for name in ("ann", "bob"):
        for fault in faults:
            with pytest.raises(InputError):
                players.observe(name, **good | fault)
    assert {name: place.tolist() for name, place in players.predict(1.3).items()} == {"ann": before}


@pytest.mark.parametrize("updates", [1, 2, 7, 8, 9, 40])
def test_the_roster_holds_the_newest_updates_in_whatever_order_they_came(updates):
    for seed in range(20):
        times, roster = np.random.default_rng(seed).integers(2 * updates, size=updates) / 35, Roster(8)
        for time in times:
            roster.add("ann", (time, 0.0, time, 0.0, 0.0))
        newest, window = np.unique(times)[-8:], roster.window(8)
        assert window.count.tolist() == [len(newest)]
        assert window.position[0, :, 0].tolist() == np.pad(newest, (8 - len(newest), 0), "edge").tolist()


def test_memory_is_bounded_for_each_player_and_freed_when_it_leaves():
    players = fed("sor", eastwards(100))
    tracemalloc.start()
    for time, position, yaw in eastwards(3000, first_tic=100):
        players.observe("ann", time, position, yaw, velocity=(1, 0, 0))
        players.observe(time, time, position)
        players.forget(time)
    del time, position
    held = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/deadreckon/*")])
    tracemalloc.stop()
    assert sum(trace.size for trace in held.traces) < 30_000


def test_players_come_and_go_without_disturbing_each_other():
    players = Compensator("dr")
    for number in range(5):
        players.observe(
            number, 0, (number, 0) if number % 2 else (number, 0, 7), velocity=(0, number, 0)[: 3 - number % 2]
        )
    players.forget(1)
    players.forget("nobody")
    drawn = {name: place.tolist() for name, place in players.predict(0.5).items()}
    assert drawn == {0: [0, 0, 7], 2: [2, 1, 7], 3: [3, 1.5], 4: [4, 2, 7]}
    assert Compensator().predict(0) == Compensator("forecaster-doom").radii(0) == {}


@pytest.mark.parametrize("axes", [2, 3])
def test_y_may_be_up(axes):
    players = Compensator("for", up="y", level=[[10, -100, 10, 100]])
    for time in (0, 0.1):
        players.observe("ann", time, (50 * time, 3, 20 * time) if axes == 3 else (50 * time, 20 * time))
    assert players.predict(0.5)["ann"] == pytest.approx((10, 3, 10) if axes == 3 else (10, 10), abs=0.05)


@pytest.mark.parametrize("method", SHIPPED_METHODS)
@pytest.mark.parametrize("unit", [0.01, 100])
def test_a_trained_model_refuses_another_scale(method, unit):
    updates = [(time, np.multiply(position, unit), yaw) for time, position, yaw in curving()]
    with pytest.raises(InputError, match="far outside the scale"):
        fed(method, updates)
    # A game that it has recognised is never stopped by one odd player.
    players = fed(method, curving())
    for update in updates:
        players.observe("bob", *update)
    assert np.isfinite(players.predict(1.3)["bob"]).all()


def test_a_crowd_that_idles_or_creeps_is_no_other_scale():
    players, rng = fed("forecaster-doom", []), np.random.default_rng(0)
    creeping = fed("forecaster-doom", [(tic * TIC, (0.2 * tic, 0, 0), 0) for tic in range(99)], max_speed=900)
    for tic in range(40):
        for player in range(64):
            players.observe(player, tic * TIC, rng.normal(size=3) * 1e-3 + 0.2 * min(tic, 9), 0)
    assert len(players.predict(2)) == 64 and len(creeping.predict(3)) == 1
    with pytest.raises(InputError, match="far outside the scale"):
        fed("forecaster-doom", [], max_speed=9)


def test_the_radius_grows_with_the_horizon_and_only_a_forecaster_has_one():
    players = fed("forecaster-doom", curving())
    radii = [players.radii(39 * TIC + horizon)["ann"] for horizon in (-0.1, 0.05, 0.2, 0.5, 1)]
    assert radii[0] == 0 and (np.diff(radii) > 0).all()
    with pytest.raises(InputError, match="only a forecaster"):
        fed("sor", curving()).radii(2)


def test_smoother_halves_a_correction_each_half_life_and_delays_nothing_else():
    players = fed("for", eastwards(10))
    display = Smoother(players, half_life_ms=50)
    for time in (0.30, 0.35):
        assert display.predict(time)["ann"] == pytest.approx((RUN * time / TIC, 0, 0))
    players.observe("ann", 10 * TIC, (10 * RUN, 8, 0))
    correction = players.predict(0.35)["ann"][1]
    for time, left in ((0.35, 1), (0.40, 0.5), (0.50, 0.125)):
        assert players.predict(time)["ann"][1] - display.predict(time)["ann"][1] == pytest.approx(left * correction)


@pytest.mark.parametrize("latency_ms", [10, 200])
def test_the_reports_smoothing_is_what_smoother_draws(latency_ms):
    tracks, players = scripted("zigzag", episodes=1), Compensator("sor")
    run, display = SmoothedRun(tracks, Link(latency_ms), Guarded(load_method("sor"))), Smoother(players, 60)
    for row, batched in zip(run.outcome.rows, run.drawn(60), strict=True):
        players.observe("ann", tracks.time[row], tracks.position[row])
        assert display.predict(tracks.time[row] + latency_ms / 1000)["ann"] == pytest.approx(batched)
    assert run.picture(run.drawn(60), 16).jerkiness < run.picture(run.drawn(0), 16).jerkiness
