import dataclasses
import json
import pickle

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from deadreckon.errors import InputError
from deadreckon.lidar.simulator import SCENES, Drive, DriveSpec

GROUND, MOVING = [40, 44, 48, 72], [252, 253, 254, 258]


def steps(world_from_sensor):
    """Each scan's motion: metres along and degrees about x, y and z."""
    step = np.linalg.inv(world_from_sensor[:-1]) @ world_from_sensor[1:]
    return np.hstack([step[:, :3, 3], Rotation.from_matrix(step[:, :3, :3]).as_rotvec(degrees=True)])


def in_world(drive, index, labels):
    scan, pose = drive.scan(index), drive.world_from_sensor[index]
    return scan.points[np.isin(scan.labels, labels), :3] @ pose[:3, :3].T + pose[:3, 3]


def test_a_scan_is_the_same_whatever_was_asked_before_and_in_another_process():
    spec = DriveSpec(seed=3, scene="highway", scans=60, columns=200)
    wandering = Drive(spec)
    wandering.scan(0)
    wandering.scan(30)
    copies = pickle.loads(pickle.dumps(wandering)), Drive(DriveSpec(**json.loads(json.dumps(dataclasses.asdict(spec)))))
    for copy in copies:
        for ours, theirs in zip(wandering.scan(59), copy.scan(59), strict=True):
            np.testing.assert_array_equal(ours, theirs)
    with pytest.raises(IndexError):
        wandering.scan(60)


@pytest.mark.parametrize("scene", SCENES)
def test_an_independent_registration_finds_the_poses(scene):
    import small_gicp

    drive = Drive(DriveSpec(seed=1, scene=scene, scans=30, traffic=0))
    errors = []
    for first in range(0, 30, 6):
        truth = np.linalg.inv(drive.world_from_sensor[first]) @ drive.world_from_sensor[first + 1]
        guess = np.eye(4)
        guess[0, 3] = truth[0, 3] - 0.3
        target, source = (drive.scan(index).points[:, :3].astype(float) for index in (first, first + 1))
        found = small_gicp.align(target, source, guess, rotation_epsilon=1e-4)
        errors.append(steps(np.array([truth, found.T_target_source]))[0])
    metres, degrees = np.median(np.linalg.norm(np.reshape(errors, (-1, 2, 3)), axis=2), axis=0)
    assert metres < 0.03
    assert degrees < 0.05


def test_walls_stay_put_over_a_long_drive():
    drive = Drive(DriveSpec(seed=2, scans=3000, traffic=0))
    for index in range(2800, 2920, 20):  # Far from the origin, and across rebuilds of the scene.
        distances = KDTree(in_world(drive, index, [50, 51])).query(in_world(drive, index + 5, [50, 51]))[0]
        assert np.median(distances) < 0.08


def test_skewed_points_are_in_the_frame_of_their_own_instant():
    spec = DriveSpec(seed=4, scene="highway", scans=3, start_speed_mps=30, columns=400)
    straight, skewed = Drive(spec).scan(0), Drive(dataclasses.replace(spec, deskewed=False)).scan(0)
    shift = straight.points[:, 0] - skewed.points[:, 0]
    assert np.polyfit(skewed.point_times, shift, 1) == pytest.approx([30, 0], abs=0.2)
    azimuth = np.arctan2(skewed.points[:, 1], skewed.points[:, 0])
    assert np.quantile(np.abs(-azimuth / (2 * np.pi) * 0.1 - skewed.point_times), 0.99) < 2e-4


@pytest.mark.parametrize(("beams", "lowest", "highest"), [(32, -30.67, 10.67), (16, -15, 15)])
def test_beams_are_where_the_data_sheets_put_them(beams, lowest, highest):
    points = Drive(DriveSpec(beams=beams, scans=1, deskewed=False)).scan(0).points
    elevations = np.degrees(np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1])))
    beam = (elevations - lowest) / (highest - lowest) * (beams - 1)
    assert np.abs(beam - beam.round()).max() < 0.1
    assert set(beam.round()) == set(range(beams))


def test_only_points_labelled_as_moving_move():
    drive = Drive(DriveSpec(seed=5, scene="highway", scans=11, traffic=3, top_speed_mps=0))
    np.testing.assert_allclose(drive.world_from_sensor[-1], np.eye(4), atol=1e-9)
    before = KDTree(drive.scan(0).points[:, :3])
    after = drive.scan(10)
    moved = before.query(after.points[:, :3])[0] > 0.5
    assert moved[np.isin(after.labels, GROUND)].mean() < 0.02
    assert moved[np.isin(after.labels, MOVING)].sum() > 100


def test_traffic_sets_how_much_of_a_scan_moves():
    def share(traffic):
        drives = [Drive(DriveSpec(seed, "highway", scans=1, traffic=traffic, columns=100)) for seed in range(12)]
        return np.mean([np.isin(drive.scan(0).labels, MOVING).mean() for drive in drives])

    assert 0 == share(0) < 2 * share(1) < share(3)


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("speed", [0, 12, 35])
def test_a_drive_starts_at_the_speed_asked_for_and_stays_drivable(scene, speed):
    motion = steps(Drive(DriveSpec(7, scene, scans=1500, start_speed_mps=speed)).world_from_sensor)
    speeds = motion[:, 0] * 10
    assert speeds[0] == pytest.approx(speed, rel=0.01, abs=0.02)
    assert -0.05 < speeds.min() < speeds.max() < 35.3
    assert np.abs(np.diff(speeds) * 10).max() < 4
    assert np.abs(speeds * np.radians(motion[:, 5]) * 10).max() < 6


def test_motion_is_as_lively_as_kittis(real_data):
    real = []
    for sequence in range(9):
        rows = np.loadtxt(real_data / f"kitti_poses/poses/{sequence:02d}.txt").reshape(-1, 3, 4)
        poses = np.concatenate([rows, np.tile([[[0, 0, 0, 1]]], (len(rows), 1, 1))], axis=1)
        real.append(steps(poses)[:, [2, 0, 1, 5, 3, 4]])  # The camera looks along z.
    scenes = (["town"] * 8 + ["country", "highway"]) * 4
    ours = [steps(Drive(DriveSpec(seed, scene, scans=600)).world_from_sensor) for seed, scene in enumerate(scenes)]
    ratio = np.sqrt(np.mean(np.vstack(ours) ** 2, axis=0) / np.mean(np.vstack(real) ** 2, axis=0))
    assert ratio == pytest.approx(1, abs=0.3)


def test_scans_have_kittis_size_and_ranges(real_data):
    def summary(scans):
        ranges = [np.linalg.norm(points[:, :3], axis=1) for points in scans]
        return np.median([[len(r), *np.quantile(r, [0.1, 0.5, 0.9])] for r in ranges], axis=0)

    real = [np.fromfile(path, np.float32).reshape(-1, 4) for path in sorted(real_data.glob("kitti*/**/*.bin"))[::20]]
    ours = [Drive(DriveSpec(seed, SCENES[seed % 3], scans=1)).scan(0).points for seed in range(6)]
    assert summary(ours) == pytest.approx(summary(real), rel=0.25)


@pytest.mark.parametrize(
    "setting",
    [
        {"scene": "moon"},
        {"beams": 40},
        {"scans": 0},
        {"scans": 2.5},
        {"seed": -1},
        {"traffic": float("nan")},
        {"traffic": "heavy"},
        {"deskewed": "no"},
        {"start_speed_mps": 50},
        {"columns": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        DriveSpec(**setting)
