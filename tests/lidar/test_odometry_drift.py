"""`map` on real recordings and on the simulator's."""

import numpy as np
import pytest

from benchmarks.peers import KissIcp, SmallGicp, real_drive, trajectory
from deadreckon import Odometry
from deadreckon.lidar.drift import drift_scores
from deadreckon.lidar.poses import relative_motions, rotation_angles
from deadreckon.lidar.scans import Scan, open_scans
from deadreckon.lidar.simulator import Drive, DriveSpec


@pytest.fixture(scope="module")
def raw_drive(real_data):
    return real_drive("0013")


@pytest.mark.parametrize("stride", [1, 3])
def test_a_real_drive_drifts_no_more_than_with_kiss_icp(raw_drive, stride):
    scores = drift_scores((trajectory("map", raw_drive.scans[::stride], "kitti"), raw_drive.truth[::stride]))
    # KISS-ICP 1.3.0 on all these scans, with the same correction.
    assert scores["t_short"] < 1.05 * 1.17
    assert scores["r_short"] < 1.05 * 0.36


@pytest.mark.parametrize("timed", [True, False])
def test_a_gap_of_a_second_in_a_real_drive(raw_drive, timed):
    scans, kept = raw_drive.scans[:50], np.r_[0:30, 40:50]
    given = [scans[number] if timed else Scan(scans[number].points) for number in kept]
    whole, broken = trajectory("map", scans, "kitti"), trajectory("map", given, "kitti")
    assert broken[:, :3, 3] == pytest.approx(whole[kept, :3, 3], abs=0.1)


def test_a_real_pair_from_32_beams(real_data):
    motion = trajectory("map", open_scans(real_data / "sensors" / "hdl32"))[1]
    error = np.linalg.solve(np.loadtxt(real_data / "sensors" / "hdl32" / "relative.txt"), motion)
    assert np.linalg.norm(error[:3, 3]) < 0.05
    assert np.degrees(rotation_angles(error)) < 0.5


@pytest.mark.parametrize("folder", ["vlp16", "pandar40p"])
def test_other_real_sensors_agree_with_gicp(real_data, folder):
    scans, odometry = list(open_scans(real_data / "sensors" / folder)), Odometry()
    for scan, expected in zip(scans, trajectory(SmallGicp(1), scans), strict=True):
        assert odometry.step(scan.points, scan.time, scan.point_times) == pytest.approx(expected, abs=0.05)
        assert odometry.status == "ok"


def test_heavy_traffic_at_16_beams_is_followed_closer_than_by_kiss_icp():
    drive = Drive(DriveSpec(seed=3, beams=16, scans=25, traffic=3, deskewed=False, start_speed_mps=10, columns=900))
    made = map(drive.scan, range(len(drive)))
    scans = [Scan(scan.points, time, scan.point_times) for scan, time in zip(made, drive.times, strict=True)]
    ours, peer = (
        np.linalg.norm(relative_motions(poses, 10) - relative_motions(drive.world_from_sensor, 10), axis=(1, 2)).mean()
        for poses in (trajectory("map", scans), trajectory(KissIcp(1), scans))
    )
    assert ours < min(peer / 2, 0.05)


@pytest.mark.parametrize(("seed", "stride"), [(205, 1), (205, 3), (230, 3)])
def test_a_bare_highway_at_16_beams_is_not_taken_for_standing_still(seed, stride):
    drive = Drive(DriveSpec(seed, "highway", beams=16, scans=10, traffic=1 + seed % 2, deskewed=False))
    numbers = np.arange(4) * stride
    made = map(drive.scan, numbers)
    scans = [Scan(scan.points, time, scan.point_times) for scan, time in zip(made, drive.times[numbers], strict=True)]
    assert trajectory("map", scans)[-1] == pytest.approx(drive.world_from_sensor[numbers[-1]], abs=0.6)
