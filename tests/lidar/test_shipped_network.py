"""The shipped odometry network, on drives that it was not trained on."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

from benchmarks.peers import REAL_DRIVES, real_drive, trajectory
from deadreckon.lidar.drift import drift_scores
from deadreckon.lidar.network.masked_map import MaskedMapTracker
from deadreckon.lidar.network.masked_scan import masked_scan
from deadreckon.lidar.network.matcher import NetworkMatcher
from deadreckon.lidar.network.stored import KIND, build_network, model_path
from deadreckon.lidar.posed_drives import SimulatedDrive
from deadreckon.lidar.simulator import DriveSpec
from deadreckon.model_folder import load_model


@pytest.mark.parametrize("name", REAL_DRIVES)
def test_it_tracks_the_real_drives(real_data, name):
    drive = real_drive(name)
    scans = 100 if name == "0005" else 40  # That one is slow, and short drift needs 20 m.
    poses = trajectory("network", drive.scans[:scans], drive.sensor)
    assert drift_scores((poses, drive.truth[:scans]))["t_short"] < 10


def test_its_mask_turns_down_what_moves():
    matcher, on_moving, on_still = NetworkMatcher.load("network"), [], []
    for seed in (9200, 9201, 9202):
        drive = SimulatedDrive(DriveSpec(seed, "country", scans=3, traffic=4, columns=1024))
        xyz, weights, moving = masked_scan(matcher, drive)
        moves = KDTree(moving).query(xyz)[0] < 0.2
        on_moving += list(weights[moves] / weights.mean())
        on_still += list(weights[~moves] / weights.mean())
    assert len(on_moving) > 50
    assert np.median(on_moving) < 0.5 * np.median(on_still)


def test_only_every_other_scan_needs_its_pyramid_while_guesses_are_good():
    drive = SimulatedDrive(DriveSpec(9205, "town", scans=12, columns=1024))
    matcher, truth = NetworkMatcher.load("network"), drive.poses()
    frames = [matcher.prepare(points) for points, _ in drive.posed_points()]
    for (previous, current), motion in zip(pairwise(frames), np.linalg.solve(truth[:-1], truth[1:]), strict=True):
        assert matcher.match(previous, current, motion) == pytest.approx(motion, abs=0.03)
    assert ["levels" in vars(frame) for frame in frames] == [False, True] * 6

    poor_guess = motion.copy()
    poor_guess[:2, 3] += 0.7
    assert matcher.match(previous, current, poor_guess) == pytest.approx(motion, abs=0.03)
    assert "levels" in vars(previous)


def test_the_learning_does_the_work():
    drive = SimulatedDrive(DriveSpec(9203, "highway", scans=14, traffic=4, columns=1024, start_speed_mps=25))
    scans, truth = list(drive.scans()), drive.poses()
    torch.manual_seed(0)
    untrained = NetworkMatcher(build_network(load_model(model_path("network"), KIND).settings))
    trained_m, untrained_m = (
        drift_scores((trajectory(method, scans), truth))["ate"] for method in ("network", untrained)
    )
    assert trained_m < untrained_m / 2


def test_it_is_fine_tuned_on_a_users_own_scans_whose_poses_are_labelled_as_estimates(train, real_data, tmp_path):
    for file in sorted((real_data / "loose_scans" / "0005").glob("*.bin"))[:40]:
        (tmp_path / file.name).symlink_to(file)
    settings = "model=solving", "model.start_from=network", "model.optimizer.lr=1e-4", "data.pairs_per_epoch=8"
    run = train("+experiment=kitti_odo", "debug=smoke", "trainer=cpu", f"data.root={tmp_path}", *settings)
    assert all("estimated by map" in (run.folder / name).read_text() for name in ("metrics.json", "report.html"))
    assert run.metrics["test/ate"] < 0.2
    shipped, tuned = (load_model(folder).weights for folder in (model_path("network"), run.folder))
    assert 0 < max(np.abs(tuned[name] - shipped[name]).max() for name in shipped) < 1e-3


def test_with_map_it_keeps_what_moves_out_of_the_alignment():
    drive = SimulatedDrive(DriveSpec(9204, "country", scans=6, traffic=4, columns=1024, start_speed_mps=20))
    tracker, seen = MaskedMapTracker(NetworkMatcher.load("network")), []
    trusted = tracker.trusted

    def spy(thinned, *rest):
        seen[:] = thinned, trusted(thinned, *rest)
        return seen[1]

    tracker.trusted = spy
    assert drift_scores((trajectory(tracker, drive.scans()), drive.poses()))["ate"] < 0.05
    moving = KDTree(drive.moving_points(drive.length - 1))
    before, after = (np.mean(moving.query(sweep.points)[0] < 0.2) for sweep in seen)
    assert after < 0.75 * before
