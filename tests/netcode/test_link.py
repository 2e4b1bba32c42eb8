"""The simulated link, and that no method sees past it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_tracks import POSITION_METHODS, along, named_method, scripted

from deadreckon.errors import InputError
from deadreckon.netcode.link import Link
from deadreckon.netcode.scoring import score

LONG = along(lambda t: 100 * t, tics=20_000)
LINKS = st.builds(
    Link,
    latency_ms=st.floats(0, 400),
    jitter_ms=st.floats(0, 80),
    loss=st.floats(0, 1),
    reorder=st.floats(0, 1),
    update_hz=st.none() | st.floats(1, 60),
    seed=st.integers(0, 99),
)


def carried(link, tracks=LONG):
    return link.carry(tracks, link.due(tracks))


def delays_ms(delivery):
    return 1000 * (delivery.arrival - delivery.tracks.clock[delivery.rows])


@pytest.mark.parametrize("latency_ms", [0, 50, 100, 300])
def test_latency_is_not_rounded_to_tics(latency_ms):
    assert score(LONG, Link(latency_ms), named_method("nc")).errors == pytest.approx(latency_ms / 10, abs=1e-6)


def test_jitter_has_the_spread_asked_for_and_nothing_arrives_before_it_is_sent():
    delays = delays_ms(carried(Link(200, jitter_ms=20)))
    assert (delays.mean(), delays.std()) == pytest.approx((200, 20), abs=0.5)
    assert delays_ms(carried(Link(5, jitter_ms=50))).min() == 0


def test_loss_and_reordering_take_their_share():
    assert len(carried(Link(100, loss=0.2)).rows) / len(LONG) == pytest.approx(0.8, abs=0.01)
    assert np.mean(np.diff(carried(Link(100, reorder=0.05)).arrival) < 0) == pytest.approx(0.05, abs=0.007)
    assert (np.diff(carried(Link(100)).arrival) > 0).all()


@pytest.mark.parametrize(("asked", "sent"), [(None, 35), (10, 10), (17.5, 17.5), (35, 35), (60, 35)])
def test_the_update_rate_is_kept(asked, sent):
    assert score(LONG, Link(update_hz=asked), named_method("nc")).messages_per_s == pytest.approx(sent, abs=0.01)


def test_the_seed_alone_decides_an_updates_luck_whatever_else_is_sent():
    link = Link(100, jitter_ms=20, loss=0.3)
    every, thinned = carried(link), carried(replace(link, update_hz=5))
    assert np.array_equal(thinned.arrival, every.arrival[np.isin(every.rows, thinned.rows)])
    assert not np.array_equal(every.rows, carried(replace(link, seed=1)).rows)


@given(LINKS, st.integers(1, 6))
def test_a_window_is_the_newest_updates_that_have_arrived_in_this_segment(link, history):
    tracks = scripted("zigzag", episodes=2, tics=40)
    delivery, outcome = carried(link, tracks), score(tracks, link, named_method("nc"))
    moments = tracks.clock[outcome.rows] + link.latency_ms / 1000
    for row, now, window in zip(outcome.rows, moments, delivery.newest(moments, history), strict=True):
        arrived = delivery.rows[(delivery.arrival <= now + 1e-9) & (delivery.rows >= tracks.first_row[row])].tolist()
        assert window.tolist() == (arrived[:1] * history + arrived)[-history:]


@pytest.mark.parametrize("name", POSITION_METHODS)
@pytest.mark.parametrize(
    "link", [Link(200), Link(120, jitter_ms=40, loss=0.2, reorder=0.2, update_hz=20, uplink_ms=30)]
)
def test_changing_the_future_changes_no_prediction(name, link):
    tracks, first_changed = scripted("zigzag", episodes=1), 50
    noise = (
        np.random.default_rng(0).normal(0, 30, (len(tracks), 3)) * (np.arange(len(tracks)) >= first_changed)[:, None]
    )
    other = replace(tracks, position=tracks.position + noise[:, :2], yaw=tracks.yaw + noise[:, 2], keys=None)
    one, two = (score(each, link, named_method(name)) for each in (tracks, other))

    # Sent already, but still on its way, is the future too.
    soonest = replace(link, reorder=0).carry(tracks, np.arange(len(tracks)) >= first_changed).arrival.min()
    before = tracks.clock[one.rows] + link.latency_ms / 1000 < soonest - 1e-6
    assert before.sum() >= first_changed - 3
    assert np.array_equal(one.estimate[before], two.estimate[before])
    assert not np.allclose(one.estimate[~before], two.estimate[~before])


@pytest.mark.parametrize(
    "settings",
    [
        {"latency_ms": -1},
        {"latency_ms": float("nan")},
        {"latency_ms": "200"},
        {"jitter_ms": -5},
        {"loss": 10},
        {"reorder": -0.1},
        {"update_hz": 0},
        {"uplink_ms": 1e9},
    ],
)
def test_an_impossible_link_is_refused_by_name(settings):
    with pytest.raises(InputError, match=f"{next(iter(settings))} must be a number"):
        Link(**settings)
