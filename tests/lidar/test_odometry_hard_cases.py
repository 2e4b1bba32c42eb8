"""Where users report that odometry fails, in worlds whose true poses are exact."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from box_worlds import FAR, GROUND, box, path, record, room, shell, street, tunnel

VLP16 = {"beams": 16, "elevation_deg": (-15, 15), "columns": 900}

# How many times the errors that are allowed to `map` each method may make.
LENIENCE = {"map": 1, "network": 5}


@pytest.fixture(params=LENIENCE)
def method(request):
    return request.param


def assert_follows(recording, method, metres, degrees):
    track = recording.track(method)
    assert track.error_m < metres * LENIENCE[method]
    assert track.error_deg < degrees * LENIENCE[method]
    return track


@cache
def at_speed(speed_m_s, scans=12):
    return record(street(), path(x=lambda t: speed_m_s * t), scans)


def handheld(vigour):
    """At a vigour of 1 it swings at up to 170° a second, and nods and rolls at 35°."""
    return path(
        x=lambda t: 0.5 * np.sin(1.2 * t),
        y=lambda t: 0.3 * (1 - np.cos(t)),
        z=lambda t: 0.05 * np.sin(11 * t),
        roll=lambda t: vigour * 0.15 * np.sin(4 * t),
        pitch=lambda t: vigour * 0.2 * np.sin(3 * t),
        yaw=lambda t: vigour * (1 - np.cos(3 * t)),
    )


@pytest.mark.parametrize("speed_m_s", [30, -30])
def test_already_fast_in_the_first_scan(method, speed_m_s):
    track = assert_follows(at_speed(speed_m_s), method, 0.05, 0.1)
    assert set(track.statuses) == {"ok"}


def test_already_fast_and_only_every_third_scan(method):
    assert_follows(record(street(), path(x=lambda t: 30 * t), np.arange(8) * 0.3), method, 0.05, 0.1)


def test_standing_still(method):
    track = assert_follows(record(street(), path(), 40), method, 0.01, 0.03)
    assert set(track.statuses) == {"ok"}


def test_a_gap_of_a_second_while_braking_into_a_turn(method):
    def late(t):
        return np.maximum(t - 0.6, 0) ** 2

    braking = path(x=lambda t: 15 * t - 2.5 * late(t), y=lambda t: 0.8 * late(t), yaw=lambda t: 0.25 * late(t))
    track = assert_follows(record(street(), braking, np.r_[0:6, 16:22] / 10), method, 0.1, 0.3)
    assert set(track.statuses) == {"ok"}


def test_a_gap_in_deskewed_scans_that_have_no_times(method):
    recording = record(street(), path(x=lambda t: 10 * t), np.r_[0:6, 16:24] / 10, sweep_s=0)
    assert_follows(replace(recording, times=[None] * 14), method, 0.05, 0.1)


@pytest.mark.parametrize("vigour", [1, 2])
def test_a_handheld_sensor_turning_fast(method, vigour):
    assert_follows(record(room(2), handheld(vigour), 25, elevation_deg=(-22, 22)), method, 0.1, 2)


@pytest.mark.parametrize("scale", [2, 3, 5, 8, 14])
def test_already_spinning_in_the_first_scan(method, scale):
    assert_follows(record(room(scale), path(yaw=lambda t: np.pi * t), 15, **VLP16), method, 0.1, 0.5)


@pytest.mark.parametrize("scale", [4.25, 8.25, 8.5])
def test_one_wrong_height_in_a_hall_with_no_floor_in_view_is_not_coasted_on(scale):
    heights_m = record(room(scale), path(yaw=lambda t: np.pi * t), 15, **VLP16).track("map").poses[:, 2, 3]
    assert np.abs(heights_m).max() < 0.6


def test_a_steady_climb_is_coasted_on_up_a_shaft(method):
    shaft = shell((-2.4, 2.6), (-1.8, 2.2), (-1, FAR))
    track = record(np.array(shaft), path(z=lambda t: 2 * t), 25, elevation_deg=(-45, 45)).track(method)
    assert track.statuses[-1] == "degenerate"
    assert 0.1 < np.diff(track.poses[-3:, 2, 3]).min() < 0.25


def test_a_small_room_with_16_beams(method):
    circle = path(x=lambda t: np.sin(0.7 * t), y=lambda t: 0.6 * (1 - np.cos(0.7 * t)), yaw=lambda t: 0.5 * t)
    track = assert_follows(record(room(), circle, 40, **VLP16), method, 0.05, 0.5)
    # A single scan of 16 beams sometimes misses the floor, which only a map remembers.
    assert track.statuses.count("ok") >= {"map": 38, "network": 36}[method]


@pytest.mark.parametrize(("our_m_s", "truck_m_s"), [(12, 12), (0, 2), (12, 13)])
def test_a_truck_filling_half_the_view(method, our_m_s, truck_m_s):
    def world(t):
        return np.array([*street(), box((truck_m_s * t - 9, truck_m_s * t + 9), (1.0, 3.5), (-1.6, 2.3))])

    recording = record(world, path(x=lambda t: our_m_s * t), 15)
    assert np.mean(np.abs(recording.points[0][:, 1] - 1.0) < 0.1) > 0.45
    assert_follows(recording, method, 0.05, 0.15)


@pytest.mark.parametrize(
    ("world", "sure_scans", "scans"),
    [(np.array([*street(20), *tunnel(20)]), 8, 40), (street(0), 20, 55)],
    ids=["tunnel", "plain"],
)
def test_coasts_on_leaving_the_street(method, world, sure_scans, scans):
    track = assert_follows(record(world, path(x=lambda t: 25 * t), scans), method, 1.0, 0.5)
    assert set(track.statuses[:sure_scans]) == {"ok"}
    assert set(track.statuses[-10:]) == {"degenerate"}


@pytest.mark.parametrize(
    ("world", "sensor"),
    [
        (tunnel(), {}),
        (tunnel(), {"beams": 64, "columns": 1024, "elevation_deg": (-25, 3)}),
        (shell((-FAR, FAR), (-1.2, 1.3), (-1, 1.6)), VLP16),
        (GROUND[None], {}),
    ],
    ids=["tunnel", "tunnel-64", "corridor-16", "plain"],
)
def test_marks_motion_that_was_never_known(method, world, sensor):
    track = record(world, path(x=lambda t: 5 * t), 15, **sensor).track(method)
    assert track.statuses.count("degenerate") >= 13
    assert np.abs(track.poses[:, :3, 3]).max() < 0.5


def test_in_a_tunnel_what_can_be_seen_is_still_measured(method):
    weaving = path(x=lambda t: 10 * t, y=lambda t: 0.5 * (1 - np.cos(2 * t)), yaw=lambda t: 0.05 * np.sin(2 * t))
    track = record(tunnel(), weaving, 15).track(method)
    assert np.abs(track.poses - track.truth)[:, 1:3, 3].max() < 0.05 * LENIENCE[method]
    assert track.error_deg < 0.3 * LENIENCE[method]


def test_finds_its_speed_again_after_a_tunnel(method):
    world = np.array([*(street(100) + np.array([200, 0, 0])), *np.minimum(tunnel(), [125, FAR, FAR])])
    track = record(world, path(x=lambda t: 80 + 20 * t), 35).track(method)
    assert track.statuses[:12].count("degenerate") >= 10
    assert set(track.statuses[-5:]) == {"ok"}
    assert np.diff(track.poses[-5:, 0, 3]) == pytest.approx(2.0, abs=0.02 * LENIENCE[method])


def test_points_in_any_order(method):
    recording = at_speed(30)
    orders = [np.random.default_rng(0).permutation(len(points)) for points in recording.points]
    shuffled = replace(
        recording,
        points=[points[order] for points, order in zip(recording.points, orders, strict=True)],
        point_times=[times[order] for times, order in zip(recording.point_times, orders, strict=True)],
    )
    assert shuffled.track(method).poses == pytest.approx(recording.track(method).poses, abs=0.002 * LENIENCE[method])


def test_nan_infinite_and_zero_points(method):
    recording = at_speed(30)
    junk = np.tile([[np.nan, 1, 1], [1, np.inf, 1], [1, 1, -np.inf], [0, 0, 0], [1e30, 1e30, 0]], (2000, 1))
    dirty = replace(
        recording,
        points=[np.concatenate([junk, points]) for points in recording.points],
        point_times=[np.concatenate([np.full(len(junk), 99.0), times]) for times in recording.point_times],
    )
    assert np.array_equal(dirty.track(method).poses, recording.track(method).poses)


@pytest.mark.parametrize("kept", [0, 1, 30])
@pytest.mark.parametrize("numbers", [[5], [5, 6, 7]], ids=["one", "three"])
def test_coasts_over_empty_and_nearly_empty_scans(method, kept, numbers):
    recording = at_speed(30)
    points, point_times = (
        [scan[::400][:kept] if number in numbers else scan for number, scan in enumerate(scans)]
        for scans in (recording.points, recording.point_times)
    )
    track = assert_follows(replace(recording, points=points, point_times=point_times), method, 0.1, 0.1)
    assert track.statuses == ["coasted" if number in numbers else "ok" for number in range(12)]


@pytest.mark.parametrize(
    "convert",
    [
        lambda times, start: times + start + 1.7e9,
        lambda times, start: ((times + 0.05) * 1e9).astype(np.uint32),
        lambda times, start: ((times + start) * 1e9).astype(np.int64) + 1_700_000_000 * 10**9,
        lambda times, start: (times * 1e3).astype(np.float32),
        lambda times, start: times * 10 + 0.5,
    ],
    ids=["absolute", "nanoseconds", "absolute-nanoseconds", "milliseconds", "0-to-1"],
)
def test_point_times_in_any_unit_and_from_any_origin(method, convert):
    recording = at_speed(30)
    converted = replace(recording, point_times=list(map(convert, recording.point_times, recording.times)))
    assert converted.track(method).poses == pytest.approx(recording.track(method).poses, abs=0.005 * LENIENCE[method])


@pytest.mark.parametrize("value", [0.0, 1.7e18, np.nan])
def test_point_times_that_are_all_equal_count_as_none(method, value):
    recording = at_speed(30)
    equal = replace(recording, point_times=[np.full(len(points), value) for points in recording.points])
    assert np.array_equal(equal.track(method).poses, replace(recording, point_times=[None] * 12).track(method).poses)
