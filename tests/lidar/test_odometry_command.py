import csv
import os
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from evo.tools import file_interface
from matplotlib.image import imread
from pypcd4 import PointCloud
from recordings import STEP_M, as_records, bag_writer, room_scan, write_kitti_root, write_room

from deadreckon.cli import main
from deadreckon.lidar.drift import Drive
from deadreckon.lidar.odometry import Odometry
from deadreckon.lidar.point_map import PointMap
from deadreckon.lidar.poses import make_poses
from deadreckon.lidar.result_folder import read_result
from deadreckon.report.odometry import add_odometry
from deadreckon.report.page import Page


@pytest.fixture
def odometry(tmp_path, capsys):
    """Runs the command into tmp_path/out, and gives all that it printed."""

    def run(*words, code=0):
        returned = main(["odometry", "--out", str(tmp_path / "out"), *map(str, words)])
        printed = "".join(capsys.readouterr())
        assert returned == code, printed
        return printed

    return run


def positions(folder):
    return np.loadtxt(folder / "poses_kitti.txt", ndmin=2)[:, 3::4]


def along(axis, count):
    return pytest.approx(STEP_M * np.arange(count)[:, None] * np.eye(3)[axis], abs=0.03)


def test_evo_reads_both_pose_files_and_nothing_heavy_is_imported(tmp_path):
    write_room(tmp_path / "scans")
    script = "import sys, deadreckon.cli as c; c.main('odometry scans --out out'.split()); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not {"torch", "open3d", "rosbags", "trimesh", "pypcd4"} & set(done.stdout.split())
    assert "sensor preset generic" in done.stderr
    kitti = file_interface.read_kitti_poses_file(tmp_path / "out/poses_kitti.txt")
    tum = file_interface.read_tum_trajectory_file(tmp_path / "out/poses_tum.txt")
    assert kitti.check()[0] and tum.check()[0]
    assert kitti.positions_xyz == along(0, 5)
    np.testing.assert_allclose(tum.poses_se3, kitti.poses_se3, atol=1e-6)
    np.testing.assert_allclose(tum.timestamps, 0.1 * np.arange(5))


def test_a_kitti_sequence_comes_out_in_its_cameras_frame(odometry, tmp_path):
    printed = odometry(write_kitti_root(tmp_path / "kitti"), "--map")
    assert "sensor preset kitti," in printed and "short drift" in printed
    assert positions(tmp_path / "out") == along(2, 5)
    assert PointCloud.from_path(tmp_path / "out/map.pcd").numpy()[:, 2].max() == pytest.approx(18 - 0.3, abs=0.05)
    poses, points = read_result(tmp_path / "out")
    assert poses[:, :3, 3] == along(0, 5)
    assert points[:, 0].max() == pytest.approx(18, abs=0.05)


def test_a_cut_file_keeps_the_poses_before_it(odometry, tmp_path):
    scans = write_room(tmp_path / "scans")
    (scans / "3.bin").write_bytes(room_scan(3).tobytes()[:1001])
    assert "3.bin: it is cut short" in odometry(scans, code=1)
    assert positions(tmp_path / "out") == along(0, 3)
    assert "Incomplete" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_the_poses_so_far(odometry, tmp_path, monkeypatch, number):
    step = Odometry.step

    def interrupted_step(self, *arguments):
        monkeypatch.setattr(Odometry, "step", step)
        os.kill(os.getpid(), number)
        return step(self, *arguments)

    scans = write_room(tmp_path / "scans", 1)
    for index in range(1, 1000):
        (scans / f"{index}.bin").hardlink_to(scans / "0.bin")
    monkeypatch.setattr(Odometry, "step", interrupted_step)
    odometry(scans, code=130)
    assert 1 <= len(positions(tmp_path / "out")) < 1000
    assert "interrupted" in (tmp_path / "out/report.html").read_text()


def test_nothing_is_overwritten_unless_asked(odometry, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "map.pcd").write_text("mine")
    odometry(write_room(tmp_path / "a", 3))
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert "--overwrite" in odometry(write_room(tmp_path / "b", 2), code=1)
    assert "unknown method" in odometry(tmp_path / "b", "--overwrite", "--method", "guess", code=1)
    assert "is a file" in odometry(tmp_path / "b", "--out", out / "map.pcd", code=1)
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    odometry(tmp_path / "b", "--overwrite")
    assert (len(positions(out)), (out / "map.pcd").read_text()) == (2, "mine")


def test_several_recordings_survive_one_anothers_faults(odometry, tmp_path):
    inputs = [write_room(tmp_path / day / "scans", count) for day, count in (("a", 4), ("b", 3), ("c", 2))]
    (inputs[1] / "0.bin").write_text("not a scan, whatever its name")
    assert "b/scans/0.bin" in odometry(*inputs, "--jobs", 2, code=1)
    assert {out.name: len(positions(out)) for out in (tmp_path / "out").iterdir()} == {"a_scans": 4, "c_scans": 2}


def test_scans_in_centimetres_are_an_error_and_not_a_drive_that_stands_still(odometry, tmp_path):
    for index in range(3):
        (room_scan(index) * np.float32(100)).tofile(tmp_path / f"{index}.bin")
    assert "in metres" in odometry(tmp_path, code=1)


def test_listed_scan_files_are_one_recording(odometry, tmp_path):
    odometry(*sorted(write_room(tmp_path / "scans", 11).iterdir()))
    assert positions(tmp_path / "out") == along(0, 11)


def test_an_empty_scan_is_marked_and_names_stay_text(odometry, tmp_path):
    scans = write_room(tmp_path / "<script>$_^$", name="={}.bin")
    (scans / "=3.bin").write_bytes(b"")
    assert "1 coasted" in odometry(scans)
    rows = list(csv.DictReader((tmp_path / "out/status.csv").read_text().splitlines()))
    assert [row["status"] for row in rows] == ["ok", "ok", "ok", "coasted", "ok"]
    assert rows[0]["scan"] == "'=0.bin"
    page = (tmp_path / "out/report.html").read_text()
    assert "Coasted" in page and "&lt;script&gt;" in page and "<script>" not in page


@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_a_bag_of_real_scans_gives_the_poses_of_their_folder(odometry, tmp_path, real_data, kind):
    files = sorted((real_data / "loose_scans/0005").iterdir())[:5]
    with bag_writer(tmp_path / f"a.{kind}", kind) as write:
        for index, file in enumerate(files):
            write(as_records(np.fromfile(file, "f4").reshape(-1, 4)), index)
    odometry(tmp_path / f"a.{kind}")
    odometry(*files, "--out", tmp_path / "folder")
    np.testing.assert_allclose(positions(tmp_path / "out"), positions(tmp_path / "folder"), atol=1e-3)
    assert positions(tmp_path / "out")[-1, 0] > 1


def test_every_real_sensor(odometry, tmp_path, real_data):
    odometry(*(real_data / "sensors").iterdir())
    found = {out.name: positions(out) for out in (tmp_path / "out").iterdir()}
    assert {name: len(path) for name, path in found.items()} == {"hdl32": 2, "nuscenes": 1, "pandar40p": 2, "vlp16": 5}
    assert found["hdl32"][1] == pytest.approx(np.loadtxt(real_data / "sensors/hdl32/relative.txt")[:3, 3], abs=0.05)


def test_the_map_keeps_one_point_of_each_voxel():
    point_map, seen = PointMap(0.5), set()
    for index in range(6):
        points, shift = room_scan(index, 2000)[:, :3], (index, -index, 0)
        point_map.add(points, make_poses(np.eye(3), shift))
        seen |= set(map(tuple, np.floor((points + shift) / 0.5)))
    assert sorted(map(tuple, np.floor(point_map.points / 0.5))) == sorted(seen)


def test_the_report_draws_what_was_measured(tmp_path):
    truth, estimate = (make_poses(np.tile(np.eye(3), (300, 1, 1)), np.outer(range(300), (v, 0, 0))) for v in (1, 1.02))
    statuses = ["ok"] * 290 + ["degenerate"] * 10
    page = Page("")
    figures = add_odometry(page, {"$_^$": Drive(estimate, truth, statuses=statuses), "no truth": Drive(estimate)})
    marks = {line.get_label(): line for line in figures["trajectory/$_^$"].axes[0].lines}
    np.testing.assert_allclose(marks["degenerate"].get_xdata(), 1.02 * np.arange(290, 300))
    by_length, by_speed = (axes.lines[0].get_xydata() for axes in figures["drift"].axes[:2])
    np.testing.assert_allclose(by_length, [[100, 2.02], [200, 2.01]])
    assert by_speed[:, 0].tolist() == [10]


@pytest.mark.skipif(not (shutil.which("xvfb-run") and find_spec("open3d")), reason="needs Open3D and xvfb-run")
def test_the_viewer_draws_scan_map_and_path_and_needs_a_display(tmp_path):
    view = [sys.executable, "-m", "deadreckon", "view", write_room(tmp_path / "scans", 15)]
    subprocess.run(["xvfb-run", "-a", *view, "--picture", tmp_path / "a.png"], check=True, timeout=120)
    red, green, blue = imread(tmp_path / "a.png")[..., :3].transpose(2, 0, 1)
    assert ((red > 0.2) & (red == green) & (red == blue)).sum() > 1000
    assert ((blue > 0.7) & (red < 0.4)).sum() > 1000
    assert ((red > 0.95) & (green < 0.2)).sum() > 10

    headless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    done = subprocess.run(view, env=headless, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 1 and "needs a display" in done.stderr
