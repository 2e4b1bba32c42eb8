"""What `Odometry` promises whatever its method: its checks, its clock, its statuses, and never a NaN."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from box_worlds import path, record, street, tunnel
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.peers import SmallGicp
from deadreckon import Odometry
from deadreckon.errors import InputError, MissingDependencyError
from deadreckon.lidar.sensors import MAX_POINTS


@cache
def drive(speed_m_s=10):
    return record(street(), path(x=lambda t: speed_m_s * t), 6, columns=400)


def assert_rigid(pose):
    assert np.isfinite(pose).all()
    assert pose[:3, :3] @ pose[:3, :3].T == pytest.approx(np.eye(3), abs=1e-6)
    assert pose[3].tolist() == [0, 0, 0, 1]


def test_the_first_pose_is_the_identity_and_the_callers_own():
    odometry = Odometry()
    pose = odometry.step(drive().points[0])
    assert np.array_equal(pose, np.eye(4))
    assert odometry.status == "ok"
    pose[:3, 3] = 50
    assert odometry.step(drive().points[1])[:3, 3] == pytest.approx([1, 0, 0], abs=0.05)


@pytest.mark.parametrize(
    "convert",
    [
        lambda points: points.astype(np.float64),
        lambda points: np.column_stack([points, np.full((len(points), 2), np.nan, np.float32)]),
        np.asfortranarray,
        lambda points: points.astype(">f4"),
        lambda points: points.tolist(),
    ],
    ids=["float64", "wider", "column-major", "big-endian", "lists"],
)
def test_any_array_of_the_same_points_gives_the_same_poses(convert):
    assert np.array_equal(replace(drive(), points=map(convert, drive().points)).track().poses, drive().track().poses)


def test_the_caller_may_reuse_its_buffer():
    odometry, poses = Odometry(), []
    for points, time, point_times in zip(drive().points, drive().times, drive().point_times, strict=True):
        buffers = points.copy(), point_times.copy()
        poses.append(odometry.step(buffers[0], time, buffers[1]))
        assert np.array_equal(buffers[0], points)
        buffers[0][:], buffers[1][:] = 7, 7
    assert np.array_equal(poses, drive().track().poses)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": np.ones((50, 2))}, r"\(N, 3\) or wider"),
        ({"points": np.ones((3, 500))}, "transposed"),
        ({"points": [["a", "b", "c"]]}, "must be numbers"),
        ({"points": [[1, 2, 3], [1]]}, "array of numbers"),
        ({"points": np.broadcast_to(1.0, (MAX_POINTS + 1, 3))}, "over the limit"),
        ({"time": 0.1}, "must increase"),
        ({"time": np.nan}, "number of seconds"),
        ({"time": "noon"}, "number of seconds"),
        ({"point_times": np.zeros(3)}, "one a point"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(arguments, message):
    odometry, poses = Odometry(), []
    for number, scan in enumerate(zip(drive().points, drive().times, drive().point_times, strict=True)):
        if number == 2:
            with pytest.raises(InputError, match=message):
                odometry.step(**{"points": scan[0], "time": scan[1]} | arguments)
        poses.append(odometry.step(*scan))
    assert np.array_equal(poses, drive().track().poses)


def test_unknown_names_list_the_known():
    with pytest.raises(InputError, match="map, icp, gicp, network"):
        Odometry("loam")
    with pytest.raises(InputError, match="kitti_raw"):
        Odometry(sensor="ouster")


def test_the_clock_may_start_anywhere_or_be_absent():
    for times in (drive().times + 1.7e9, [None] * 6):
        assert replace(drive(), times=times).track().poses == pytest.approx(drive().track().poses, abs=0.003)


def test_after_empty_first_scans_the_first_usable_one_is_the_origin():
    odometry = Odometry()
    for points in ([], np.zeros((500, 3)), drive().points[0]):
        assert np.array_equal(odometry.step(points), np.eye(4))
        assert odometry.status == "coasted"
    assert odometry.step(drive().points[1])[:3, 3] == pytest.approx([1, 0, 0], abs=0.05)
    assert odometry.status == "ok"


def test_one_scan_of_noise_is_coasted_over():
    noise = np.random.default_rng(0).uniform(-40, 40, drive().points[3].shape)
    track = replace(drive(), points=[*drive().points[:3], noise, *drive().points[4:]]).track()
    assert track.statuses == ["ok", "ok", "ok", "coasted", "ok", "ok"]
    assert track.error_m < 0.05


def test_corrected_points_are_deskewed():
    odometry, recording = Odometry(), drive(30)
    for scan in zip(recording.points, recording.times, recording.point_times, strict=True):
        odometry.step(*scan)
    expected = recording.points[-1] + np.outer(recording.point_times[-1], [30, 0, 0])
    assert np.abs(odometry.corrected_points - expected).max() < 0.1


ODD_SCANS = {
    "street": lambda rng: drive().points[rng.integers(6)],
    "empty": lambda rng: np.empty((0, 3)),
    "one place": lambda rng: np.ones((2000, 3)),
    "line": lambda rng: np.outer(rng.uniform(-90, 90, 2000), [1, 0, 0]),
    "pole": lambda rng: np.outer(rng.uniform(-90, 90, 2000), [0, 0, 1]),
    "sheet": lambda rng: rng.uniform(-20, 20, (4000, 3)) * [1, 1, 0] + [0, 0, -1],
    "fog": lambda rng: rng.normal(0, 10 ** rng.uniform(-1, 2), (4000, 3)),
    "millimetres": lambda rng: drive().points[0] * 1000,
}


@given(st.lists(st.tuples(st.sampled_from(list(ODD_SCANS)), st.sampled_from([1e-6, 0.1, 1e6])), min_size=4, max_size=8))
def test_no_sequence_of_scans_gives_a_broken_pose(steps):
    odometry, rng, time = Odometry(), np.random.default_rng(0), 0.0
    for kind, gap_s in steps:
        points, time = ODD_SCANS[kind](rng), time + gap_s
        assert_rigid(odometry.step(points, time, rng.random(len(points))))
        assert odometry.status in ("ok", "degenerate", "coasted")


@pytest.mark.parametrize(("method", "metres"), [("icp", 1.5), ("gicp", 0.15)])
def test_the_baselines_follow_a_drive(method, metres):
    try:
        track = drive(30).track(method)
    except MissingDependencyError as error:
        pytest.skip(str(error))
    assert track.error_m < metres


def test_a_pair_matcher_gets_the_search_and_the_statuses():
    assert record(street(), path(x=lambda t: 30 * t), [0, 0.3, 0.6]).track(SmallGicp(1)).error_m < 0.15

    class Wandering(SmallGicp):
        def match(self, previous, current, guess):
            return super().match(previous, current, guess) @ path(x=0.3)(np.zeros(1))[0]

    track = record(tunnel(), path(y=lambda t: t), 5).track(Wandering(1))
    assert set(track.statuses[1:]) == {"degenerate"}
    assert track.error_m < 0.1


def test_a_pair_matcher_that_gives_nan_is_coasted_over():
    class Broken(SmallGicp):
        def match(self, previous, current, guess):
            return np.full((4, 4), np.nan)

    track = drive().track(Broken(1))
    assert set(track.statuses[1:]) == {"coasted"}
    assert (track.poses == np.eye(4)).all()
