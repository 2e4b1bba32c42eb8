"""What `segment_ground` promises, of both methods."""

import numpy as np
import pypatchworkpp
import pytest
from ground_scenes import block, disc, simulated, yard
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

from deadreckon import segment_ground
from deadreckon.errors import InputError
from deadreckon.lidar.ground.labels import GROUND_CLASSES, GroundScores, ground_scores, mean_scores, read_labels
from deadreckon.lidar.ground.plane import level_from_sensor
from deadreckon.lidar.scans import read_scan

both_methods = pytest.mark.parametrize("method", ["geometric", "network"])


def f1(points, classes, method):
    return ground_scores(segment_ground(points, method), classes).f1


@pytest.fixture(params=["000720", "001500"])
def real(request, real_data):
    sequence = real_data / "semantic_kitti/sequences/08"
    points = read_scan(path := sequence / f"velodyne/{request.param}.bin").points
    return points[:, :3], read_labels(sequence / f"labels/{request.param}.label", path, len(points))


@both_methods
@pytest.mark.parametrize("beams", [64, 32, 16])
def test_it_beats_patchwork_on_a_simulated_town(method, beams):
    points, classes = simulated(beams)
    parameters = pypatchworkpp.Parameters()
    parameters.sensor_height = -np.median(points[classes == 40, 2])
    peer = pypatchworkpp.patchworkpp(parameters)
    peer.estimateGround(points)
    peer_f1 = ground_scores(np.isin(np.arange(len(points)), peer.getGroundIndices()), classes).f1
    assert f1(points, classes, method) > max(peer_f1, 95)


@both_methods
def test_real_scans_however_the_sensor_is_mounted(method, real):
    points, classes = real
    upright = f1(points, classes, method)
    assert upright >= {"geometric": 98.9, "network": 97}[method]
    for angles_deg, lift_m in (((12, -9, 70), 1.2), ((-3, 20, 0), -2.5), ((0, 0, 0), 1.73)):
        moved = Rotation.from_euler("xyz", angles_deg, degrees=True).apply(points) + np.array([0, 0, lift_m])
        assert f1(moved, classes, method) > upright - 0.5


@both_methods
def test_real_scans_with_a_quarter_of_their_beams(method, real):
    points, classes = real
    bearing = np.arctan2(points[:, 1], points[:, 0]) % (2 * np.pi)
    beam = np.cumsum(np.diff(bearing, prepend=0) < -5)
    assert f1(points[beam % 4 == 0], classes[beam % 4 == 0], method) > 96


@both_methods
def test_real_scans_without_their_ground_have_none(method, real):
    points, classes = real
    assert not segment_ground(points[~np.isin(classes, GROUND_CLASSES)], method).any()


@given(st.floats(0.4, 4), st.floats(-15, 15), st.floats(-15, 15))
def test_the_sensors_height_and_tilt_are_found(height_m, roll_deg, pitch_deg):
    tilt = Rotation.from_euler("xy", [roll_deg, pitch_deg], degrees=True)
    points = tilt.apply(yard()[0][:, :3] + (0, 0, 1.7 - height_m)).astype(np.float32, order="C")
    *up, found_height_m = level_from_sensor(points)[2]
    assert found_height_m == pytest.approx(height_m, abs=0.1)
    assert up == pytest.approx(tilt.apply([0, 0, 1]), abs=0.02)


@both_methods
@pytest.mark.parametrize(
    "height",
    [
        pytest.param(lambda x, y: 0.2 * np.maximum(x - 8, 0), id="uphill"),
        pytest.param(lambda x, y: -0.12 * np.maximum(x - 8, 0), id="downhill"),
        pytest.param(lambda x, y: 0.15 * (abs(y) > 4), id="kerbs"),
        pytest.param(lambda x, y: 0.4 * np.sin(x / 4) * np.cos(y / 5), id="rolling"),
    ],
)
def test_uneven_ground_is_ground_and_a_car_on_it_is_not(method, height):
    ground, car = disc(height), block((12, -1, -1.3), (16, 1, -0.2))
    car[:, 2] += height(car[:, 0], car[:, 1])
    found = segment_ground(np.vstack([ground, car]), method)
    assert found[: len(ground)].mean() > 0.97
    assert found[len(ground) :].mean() < 0.02


@both_methods
def test_reflections_are_not_ground_and_do_not_hide_it(method):
    ground = disc()
    reflections = np.vstack([block((6, 2, -4), (7.5, 3, -2.6), 200), block((-15, -15, -6), (15, 15, -2.5), 100)])
    found = segment_ground(np.vstack([ground, reflections]), method)
    assert found[: len(ground)].mean() > 0.99
    assert found[len(ground) :].mean() < 0.05


@both_methods
@pytest.mark.parametrize(
    "points",
    [
        pytest.param(np.empty((0, 3)), id="empty"),
        pytest.param(np.array([[5, 0, -1.7]]), id="one point"),
        pytest.param(np.full((50, 4), np.nan), id="all NaN"),
        pytest.param(np.zeros((50, 3)), id="all zero"),
        pytest.param(block((6, -20, -1.7), (6.02, 20, 3), 20_000), id="wall"),
        pytest.param(np.vstack([block((-20, y, -1.7), (20, y + 0.02, 3), 9000) for y in (-4, 5)]), id="two walls"),
        pytest.param(disc() * (1, 1, -1), id="ceiling"),
        pytest.param(block((-20, -20, -2), (20, 20, 5), 20_000), id="fog"),
        pytest.param(block((-30, -30, -3), (30, 30, 10), 3000), id="thin fog"),
    ],
)
def test_a_scan_with_no_ground_gives_none(method, points):
    assert segment_ground(points, method).tolist() == [False] * len(points)


@pytest.mark.parametrize("count", [300, 3000])
def test_a_sparse_plane_is_ground(count):
    assert segment_ground(block((-20, -20, -1.72), (20, 20, -1.68), count)).all()


@both_methods
def test_order_bad_points_reflectance_and_layout_change_nothing(method):
    points, _ = simulated(16)
    expected = np.append(segment_ground(points, method), [False] * 4)
    bad = [[np.nan, 1, -1.7], [5, np.inf, -1.7], [5, 5, -np.inf], [0, 0, 0]]
    order = np.random.default_rng(0).permutation(len(expected))
    given_points = np.asfortranarray(np.vstack([points[:, :3], bad])[order])
    given_points.flags.writeable = False
    found = segment_ground(given_points, method)
    assert found.dtype == bool
    assert np.array_equal(found, expected[order])


@both_methods
@given(arrays(np.float32, (12, 3), elements=st.floats(width=32)))
def test_wild_points_do_not_disturb_the_rest(method, wild):
    points, classes = yard()
    found = segment_ground(np.vstack([points[:, :3], wild]), method)
    assert ground_scores(found[:-12], classes).f1 > 99
    assert not found[-12:][~(abs(wild) < 1000).all(axis=1)].any()


@pytest.mark.parametrize(
    ("points", "method", "cause"),
    [(np.ones((9, 2)), "geometric", "shape"), (disc().T, "geometric", "transposed"), (disc(), "ransac", "'ransac'")],
)
def test_wrong_arguments_are_named(points, method, cause):
    with pytest.raises(InputError, match=cause):
        segment_ground(points, method)


def test_scores_follow_their_definition():
    classes = np.array([40, 72, 48, 49, 10, 50, 70, 0, 1])
    found = np.array([1, 1, 0, 0, 1, 0, 1, 1, 1], bool)
    assert ground_scores(found, classes) == pytest.approx((200 / 3, 50, 400 / 7))
    scans = [GroundScores(np.nan, np.nan, 0), GroundScores(80, np.nan, 50)]
    assert mean_scores(scans) == {"precision": 80, "recall": None, "f1": 25}
