"""The parts of registration, each against scipy, numpy, KISS-ICP or an identity."""

import numpy as np
import pytest
from box_worlds import path, record, room, street
from hypothesis import given
from hypothesis import strategies as st
from kiss_icp.pybind import kiss_icp_pybind
from scipy.linalg import expm

from deadreckon.lidar.poses import transform_points
from deadreckon.lidar.registration.least_squares import solve
from deadreckon.lidar.registration.matches import MATCH
from deadreckon.lidar.registration.search import candidate_moves
from deadreckon.lidar.registration.sweep import Sweep, read_sweep
from deadreckon.lidar.registration.thinning import centroids, thin
from deadreckon.lidar.registration.twists import advance, carry, twist_between
from deadreckon.lidar.registration.voxel_map import CAPACITY, VoxelMap
from deadreckon.lidar.sensors import PRESETS, correct_points

generators = st.integers(0, 2**32).map(np.random.default_rng)


def exponential(twist):
    x, y, z, u, v, w = twist
    return expm(np.array([[0, -z, y, u], [z, 0, -x, v], [-y, x, 0, w], [0, 0, 0, 0]]))


@given(generators, st.sampled_from([0, 1e-7, 1e-3, 1.5]))
def test_twists_are_the_matrix_exponential_and_logarithm(rng, angle):
    start, twist = exponential(rng.normal(size=6)), rng.uniform(-1, 1, 6) * np.repeat([angle, 5], 3)
    assert advance(start, twist) == pytest.approx(start @ exponential(twist), abs=1e-7)
    assert twist_between(start, start @ exponential(twist)) == pytest.approx(twist, abs=1e-7)


@given(generators)
def test_carrying_moves_each_point_by_its_share(rng):
    points, shares = rng.uniform(-30, 30, (5, 3)).astype(np.float32), rng.uniform(-0.5, 0.5, 5).astype(np.float32)
    twist = rng.uniform(-1, 1, 6) * np.repeat([0.3, 3], 3)
    expected = [(exponential(share * twist) @ [*point, 1])[:3] for point, share in zip(points, shares, strict=True)]
    assert carry(points, shares, twist) == pytest.approx(np.array(expected), abs=0.01)


def test_the_kitti_correction_is_kiss_icps():
    points = np.random.default_rng(0).uniform(-50, 50, (100, 3))
    expected = np.asarray(kiss_icp_pybind._correct_kitti_scan(kiss_icp_pybind._Vector3dVector(points)))
    assert correct_points(points, "kitti") == pytest.approx(expected, abs=1e-4)


def test_kitti_raw_reads_a_points_time_from_its_azimuth():
    recording = record(room(), path(), 1)
    sweep = read_sweep(recording.points[0], None, PRESETS["kitti_raw"])
    assert sweep.phases == pytest.approx(recording.point_times[0] * 10, abs=1e-4)


def test_phases_are_the_azimuth_on_the_axes_too():
    points = np.vstack([np.random.default_rng(0).normal(size=(1000, 3)), np.eye(3), [0, -1, 0]]).astype(np.float32)
    assert Sweep(points, 0.1).phases == pytest.approx(-np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi), abs=3e-6)


@given(generators)
def test_centroids_are_the_means_of_their_cells(rng):
    points = rng.uniform(1, 4, (500, 3)).astype(np.float32) * np.float32([1, -1, 1])
    cells = np.unique(np.floor(points * 2), axis=0, return_inverse=True)[1].ravel()
    expected = np.array([points[cells == cell].mean(axis=0) for cell in range(cells.max() + 1)])
    assert np.sort(centroids(Sweep(points), 0.5).points, axis=0) == pytest.approx(np.sort(expected, axis=0), abs=1e-5)


def test_thinning_suits_the_cell_to_the_scene():
    scans = (record(world, path(), 1, beams=64, columns=1000).points[0] for world in (room(2), street()))
    (inside, inside_m), (outside, outside_m) = (thin(Sweep(points)) for points in scans)
    assert outside_m > 3 * inside_m
    assert len(inside.points) == pytest.approx(5000, rel=0.5)
    assert len(outside.points) == pytest.approx(5000, rel=0.5)


@given(generators, st.sampled_from([0, 2e4]))
def test_the_map_finds_a_plane_however_far_from_the_origin(rng, far_m):
    pose = exponential(rng.normal(size=6))
    pose[:3, 3] += far_m
    floor = np.column_stack([rng.uniform(-5, 5, (3000, 2)), np.full(3000, -2)])
    planes = VoxelMap()
    planes.insert(transform_points(pose, floor), pose[:3, 3], 0.5)
    above = (floor[:200] + np.array([0, 0, 0.05])).astype(np.float32)
    matches = planes.match(above, np.zeros(200, np.float32), pose)
    assert len(matches) > 170
    assert matches["distance"] * matches["nz"] == pytest.approx(0.05, abs=1e-3)


def test_a_line_of_points_and_three_points_seen_often_make_no_plane():
    line = np.column_stack([np.linspace(-5, 5, 300), np.full((300, 2), 3)])
    corner = np.tile([[10.0, 0.1, 0.1], [10.0, 0.6, 0.1], [10.0, 0.1, 0.6]], (100, 1))
    for points in (line, corner):
        planes = VoxelMap()
        planes.insert(points, np.zeros(3), 1.0)
        assert not len(planes.match(points.astype(np.float32), np.zeros(300, np.float32), np.eye(4)))


def test_the_map_stays_within_its_capacity_and_keeps_what_is_near():
    rng, planes = np.random.default_rng(0), VoxelMap()
    floor = np.column_stack([rng.uniform(-2, 2, (3000, 2)), np.full(3000, -1)])
    planes.insert(floor, np.zeros(3), 0.2)
    sizes = []
    for _ in range(20):
        planes.insert(rng.uniform(5, 55, (5000, 3)), np.zeros(3), 0.2)
        sizes.append(len(planes))
    assert CAPACITY / 2 < max(sizes) < CAPACITY
    assert len(planes.match(floor.astype(np.float32), np.zeros(3000, np.float32), np.eye(4))) > 2900


def test_the_map_forgets_what_is_left_behind():
    planes, ground = VoxelMap(), np.random.default_rng(0).uniform(-30, 30, (4000, 3)) * [1, 1, 0]
    sizes = []
    for position in np.outer(np.arange(0, 2000, 20), [1.0, 0, 0]):
        planes.insert(ground + position, position, 1.0)
        sizes.append(len(planes))
    assert max(sizes[50:]) < 1.1 * max(sizes[:15])


@given(generators)
def test_the_solver_finds_pose_and_sweep_among_outliers(rng):
    points, normals, phases = rng.uniform(-20, 20, (2000, 3)), rng.normal(size=(2000, 3)), rng.uniform(-0.5, 0.5, 2000)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    truth = rng.uniform(-1, 1, (2, 6)) * np.repeat([0.002, 0.04], 3)
    twists = truth[0] + phases[:, None] * truth[1]
    distances = -np.sum((np.cross(twists[:, :3], points) + twists[:, 3:]) * normals, axis=1)
    distances[::4] += 1
    columns = np.column_stack([points, normals, phases, distances, np.full(2000, 0.02**2)])
    matches = columns.astype(np.float32).view(MATCH).ravel()
    assert solve(matches, np.eye(12), np.zeros(12), 0.1, 0.0) == pytest.approx(truth.ravel(), abs=1e-3)


def test_the_search_offers_a_move_of_many_metres_and_degrees():
    recording = record(street(), path(x=lambda t: 9 * t, y=lambda t: -2 * t, yaw=lambda t: 0.7 * t), [0, 1], sweep_s=0)
    first, second = (centroids(Sweep(points), 0.5).points for points in recording.points)
    error = twist_between(recording.truth[1], candidate_moves(first, second, 0.5, elapsed_s=1)[0])
    assert np.linalg.norm(error[:3]) < 0.05
    assert np.linalg.norm(error[3:]) < 0.75
