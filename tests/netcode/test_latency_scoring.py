"""The scorer, the server's remedies and the confidence intervals."""

import numpy as np
import pytest
from scipy.stats import bootstrap
from scripted_tracks import POSITION_METHODS, along, named_method, scripted

from deadreckon.errors import InputError
from deadreckon.netcode.hits import fire_at_estimates, geometric_hits, hits_from_all_sides
from deadreckon.netcode.link import Link
from deadreckon.netcode.measures import summarise
from deadreckon.netcode.methods import make_method
from deadreckon.netcode.player_files import read_match
from deadreckon.netcode.scoring import score
from deadreckon.netcode.tracks import Tracks

RUNNER = along(lambda t: 300 * t)


def figures(tracks, link, name, **settings):
    outcome = score(tracks, link, make_method(name, **settings))
    return summarise(outcome, hits_from_all_sides(outcome.estimate, outcome.judged), np.arange(len(outcome.rows)))


def test_every_method_is_scored_on_the_same_samples_and_none_spans_two_episodes():
    tracks, link = scripted("left_right"), Link(300, jitter_ms=20, loss=0.3)
    first, *rest = (score(tracks, link, named_method(name)) for name in POSITION_METHODS)
    assert all(np.array_equal(first.rows, other.rows) and np.array_equal(first.true, other.true) for other in rest)
    assert np.bincount(first.episode).tolist() == [100 - 11] * 3


def test_the_uplink_adds_to_what_must_be_predicted():
    assert figures(RUNNER, Link(200, uplink_ms=100), "nc")["error"] == pytest.approx(90)
    assert score(RUNNER, Link(200, uplink_ms=100), make_method("for")).errors[1:].max() < 1e-9


def test_rewind_restores_hits_and_costs_distance_up_to_its_limit():
    rewound, limited = (figures(RUNNER, Link(200), "rewind", max_rewind_ms=limit) for limit in (1000, 50))
    assert (rewound["hit_rate"], rewound["error"], rewound["added_delay_ms"]) == (1, 0, 0)
    assert rewound["rewind_distance"] == pytest.approx(60)
    assert (limited["rewind_distance"], limited["error"]) == pytest.approx((15, 45))


def test_wait_restores_hits_and_costs_delay_which_loss_lengthens():
    waited = figures(RUNNER, Link(200, uplink_ms=40), "wait")
    assert (waited["hit_rate"], waited["rewind_distance"], waited["added_delay_ms"]) == pytest.approx((1, 0, 240))
    # With half lost, the next to arrive is on average one tic later.
    lossy = figures(along(lambda t: 300 * t, 20_000), Link(200, loss=0.5), "wait")
    assert lossy["added_delay_ms"] == pytest.approx(200 + 1000 / 35, abs=1.5)


def test_intervals_agree_with_scipys_bootstrap_over_episodes():
    tracks = scripted("zigzag", episodes=40)
    outcome = score(tracks, Link(200), make_method("for"))
    hits, shots = fire_at_estimates(geometric_hits, tracks, outcome, 30)
    ours, errors = summarise(outcome, hits, shots), outcome.errors.reshape(40, -1)
    assert np.bincount(outcome.episode[shots]).tolist() == [30] * 40
    statistics = {
        "error": lambda drawn: errors[drawn].mean(),
        "error_p95": lambda drawn: np.quantile(errors[drawn], 0.95),
        "hit_rate": lambda drawn: hits.reshape(40, -1)[drawn].mean(),
    }
    for name, statistic in statistics.items():
        low, high = bootstrap(
            [np.arange(40)], statistic, n_resamples=2000, method="percentile", rng=1
        ).confidence_interval
        assert ours[name] == pytest.approx(statistic(np.arange(40)))
        assert (ours[f"{name}_low"], ours[f"{name}_high"]) == pytest.approx((low, high), abs=0.12 * (high - low))


def test_one_episode_has_no_interval():
    assert figures(RUNNER, Link(100), "nc")["error_low"] is None


def test_a_latency_longer_than_every_track_is_refused():
    with pytest.raises(InputError, match="no track is long enough"):
        score(RUNNER, Link(9000), make_method("nc"))


def test_real_deathmatches_give_the_baselines_that_came_with_them(real_data):
    tracks = Tracks.joined([read_match(file) for file in sorted(real_data.glob("players/doom/*.csv"))])
    for name, expected in {"nc": (15.2, 60.2), "for": (2.3, 21.9), "sor": (1.6, 23.3)}.items():
        ours = [score(tracks, Link(latency), make_method(name)).errors.mean() for latency in (50, 200)]
        assert ours == pytest.approx(expected, rel=0.01, abs=0.06)
