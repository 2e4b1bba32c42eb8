"""What lets the forecaster learn a game that has no level and no steady tick."""

from dataclasses import replace

import numpy as np
import pytest
from game_files import wandering, write_match

from datamodules.forecast_retiming import retimed, uneven_gaps
from datamodules.forecast_samples import TRAINING_LINKS, Match, Samples, with_retimings
from deadreckon.netcode.forecast.trails import Trails
from deadreckon.netcode.player_files import read_match
from deadreckon.netcode.tracks import Tracks

SPEED = 500
AHEAD, LEFT, BEHIND = 0, 5, 8


def one_after_another(*walks, hz=35):
    """Each (from, to) is walked in two seconds, and the next starts a second later."""
    shares = np.linspace(0, 1, 2 * hz + 1)
    time = np.concatenate([3 * number + 2 * shares for number in range(len(walks))])
    position = np.vstack([np.add(start, shares[:, None] * np.subtract(end, start)) for start, end in walks])
    return Tracks(time, position, time * np.nan, np.full(len(walks), len(shares)))


def seen_halfway_through_the_last(tracks):
    return Trails(SPEED).through_match(tracks, np.arange(len(tracks)))[-tracks.lengths[-1] // 2]


@pytest.mark.parametrize("hz", [5, 35, 128])
def test_a_corridor_shows_with_the_way_that_it_was_walked_at_any_rate(hz):
    east, west = ((0, 5, 0), (1000, 5, 0)), ((1000, 5, 0), (0, 5, 0))
    alone, following, meeting = (
        seen_halfway_through_the_last(one_after_another(*earlier, east, hz=hz)) for earlier in ([], [east], [west])
    )
    assert alone[:, AHEAD] == pytest.approx(0) and alone[:, BEHIND] == pytest.approx([1, 1, 0, 0])
    assert following[:, AHEAD] == pytest.approx(1) and following[:, LEFT] == pytest.approx(0)
    assert meeting[:, AHEAD] == pytest.approx([1, 1, 0, 0])


def test_neither_another_storey_nor_a_teleport_leaves_a_trail():
    east = ((0, 5, 0), (1000, 5, 0))
    for earlier in (((0, 5, 300), (1000, 5, 300)), ((-9000, 5, 0), (9000, 5, 0))):
        assert seen_halfway_through_the_last(one_after_another(earlier, east))[:, AHEAD] == pytest.approx(0)


def test_a_model_that_knows_no_height_sees_every_storey():
    tracks = one_after_another(((0, 5, 300), (1000, 5, 300)), ((0, 5, 0), (1000, 5, 0)))
    seen = Trails(SPEED, by_height=False).through_match(tracks, np.arange(len(tracks)))
    assert seen[-35, :, AHEAD] == pytest.approx(1)


def test_trails_hold_nothing_of_the_future_or_of_lost_updates(tmp_path):
    tracks = read_match(write_match(tmp_path / "match.csv", wandering(20)))
    rng = np.random.default_rng(0)
    arrives = (rng.random(len(tracks)) > 0.3) | (tracks.age == 0)
    known, rows = arrives & (tracks.time <= 12), np.flatnonzero(arrives)
    other = replace(tracks, position=np.where(known[:, None], tracks.position, tracks.position[::-1]))
    seen, other_seen = (Trails(SPEED).through_match(each, rows) for each in (tracks, other))
    assert seen[known].any() and (seen[known] == other_seen[known]).all() and (seen != other_seen).any()


def test_only_a_game_with_no_steady_tick_is_retimed(tmp_path):
    slow, fast = (read_match(write_match(tmp_path / "match.csv", wandering(hz=hz))) for hz in (30, 77))
    rounded = [(round(time, 3), *rest) for time, *rest in wandering(hz=128)]
    assert uneven_gaps([slow]) is uneven_gaps([read_match(write_match(tmp_path / "match.csv", rounded))]) is None
    shortest, longest = uneven_gaps([slow, fast])
    assert shortest < 1 / 77 and 1 / 30 < longest < 1 / 20


@pytest.mark.parametrize("hz", [20, 90])
def test_retimed_play_follows_the_same_path_at_the_new_rate(tmp_path, hz):
    tracks = read_match(write_match(tmp_path / "match.csv", wandering()))
    copy = retimed(tracks, 1 / hz, np.random.default_rng(0))
    assert len(copy) == pytest.approx(2 * 6 * hz, rel=0.05) and len(copy.lengths) == 2
    clock = tracks.clock[tracks.first_row[[0, -1]]][copy.segment] + copy.age
    assert np.median(np.abs(copy.position - tracks.position_at(clock))) < 0.002 * SPEED
    yaw = np.interp(clock, tracks.clock, np.unwrap(tracks.yaw, period=360))
    assert np.median(np.abs((copy.yaw - yaw + 180) % 360 - 180)) < 1


def of_gaps(gaps_s):
    time = np.cumsum(gaps_s)
    return Match("", Tracks(time, np.outer(time, (SPEED, 0)), time * np.nan, np.array([len(time)])))


def test_a_match_too_short_to_give_a_sample_does_not_stop_the_training():
    for seed in range(5):
        matches = with_retimings([of_gaps(np.resize([0.02, 0.04], rows)) for rows in (300, 1, 2, 30)], seed)
        assert len(Samples(matches, TRAINING_LINKS, 0, SPEED, seed, with_trails=True)) > 300


def test_retimed_rows_are_bounded_however_long_players_idle(monkeypatch):
    monkeypatch.setattr("datamodules.forecast_samples._MOST_RETIMED_ROWS", 100_000)
    matches = with_retimings([of_gaps(np.resize([*[0.006] * 6, *[0.01] * 5, 0.9], 3000))], 0)
    assert 50_000 < sum(len(match.tracks) for match in matches[1:]) < 110_000
