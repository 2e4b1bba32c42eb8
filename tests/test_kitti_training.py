"""train.py on data in KITTI's layout."""

import shutil

import pytest
from lidar.recordings import write_kitti_root, write_room
from train_runs import SMALL_ODOMETRY

from datamodules.drive_splits import kitti_splits
from deadreckon.errors import InputError
from deadreckon.lidar.posed_drives import EstimatedDrive

ONLY_04 = ("data.train=[4]", "data.val=[04]", "data.test=4", "data.allow_overlap=true")


@pytest.fixture
def root(tmp_path):
    write_kitti_root(tmp_path / "kitti")
    return tmp_path / "kitti"


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_the_real_sample_trains_and_tests_with_its_overlap_labelled(train, real_data, monkeypatch):
    before = listing(real_data / "kitti")
    monkeypatch.setenv("KITTI_ROOT", str(real_data / "kitti"))
    run = train(*SMALL_ODOMETRY, *ONLY_04)
    label = "KITTI, overlapping splits"
    assert run.metrics["data"] == label and "Sensor preset: kitti" in run.output
    assert all(label in (run.folder / name).read_text() for name in ("report.html", "model/model.json"))
    assert run.metrics["test/t_rel"] is None and run.metrics["test/04/t_short"] == run.metrics["test/t_short"] > 0
    assert listing(real_data / "kitti") == before


def test_a_wrong_root_is_one_line_that_names_it(train, tmp_path):
    run = train("+experiment=kitti_odo", f"data.root={tmp_path / 'nowhere'}", check=False)
    assert run.returncode == 1 and len(run.output.splitlines()) == 1 and str(tmp_path / "nowhere") in run.output


def test_the_default_split_names_the_first_missing_sequence(train, root):
    run = train("+experiment=kitti_odo", f"data.root={root}", check=False)
    assert run.returncode == 1 and "sequence 00 is missing" in run.output and "with scans: 04" in run.output


def test_a_test_sequence_with_fewer_scans_than_poses_is_refused_before_training(root):
    shutil.copytree(root / "sequences/04", root / "sequences/09")
    shutil.copy(root / "poses/04.txt", root / "poses/09.txt")
    (root / "sequences/09/velodyne/000004.bin").unlink()
    with pytest.raises(InputError, match=r"sequence 09 has 4 scans .* but 5 poses"):
        kitti_splits(root, {"train": [4], "val": [4], "test": [9]}, allow_overlap=True)


def test_a_users_scans_keep_their_identity_when_a_run_writes_among_them(tmp_path):
    drive = EstimatedDrive("own", write_room(tmp_path, 2), None, None, range(2))
    before = drive.identity()
    (tmp_path / "train.log").write_text("Epoch 1")
    assert drive.identity() == before
    (tmp_path / "times.txt").write_text("0\n0.2\n")
    assert drive.identity() != before


def test_overlapping_splits_are_refused_however_the_sequence_is_written(root):
    with pytest.raises(InputError, match=r"data\.train and data\.test share 04.*data\.allow_overlap=true"):
        kitti_splits(root, {"train": [4, 5], "val": [7], "test": ["04"]}, allow_overlap=False)


def test_a_sensor_preset_that_kitti_would_ignore_is_refused(train, root):
    run = train("+experiment=kitti_odo", f"data.root={root}", "data.sensor=generic", check=False)
    assert run.returncode == 1 and "are for your own scans" in run.output
