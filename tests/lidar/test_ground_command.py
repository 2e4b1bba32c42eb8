import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ground_scenes import ROAD, write_labelled, yard
from matplotlib.image import imread

from deadreckon.cli import main
from deadreckon.lidar.open3d_library import import_open3d


@pytest.fixture
def ground(tmp_path, monkeypatch, capsys):
    """Runs the command beside scan.bin and scan.label, and gives all that it printed."""
    monkeypatch.chdir(tmp_path)
    write_labelled(Path("scan.bin"), Path("scan.label"))

    def run(line, code=0):
        returned = main(["ground", *line.split()])
        printed = "".join(capsys.readouterr())
        assert returned == code, printed
        return printed

    return run


def test_it_writes_a_cloud_a_picture_and_scores_without_torch(ground):
    script = """if True:
        import sys, deadreckon.cli as c
        sys.modules["torch"] = None
        assert c.main("ground scan.bin --out new/$a$.NPY --labels scan.label".split()) == 0
        assert c.main("ground scan.bin --out b.pcd --method network".split()) == 1
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    points, classes = yard()
    assert np.array_equal(np.load("new/$a$.NPY"), np.column_stack([points[:, :3], classes == ROAD]))
    assert "4,000 of 5,000 points are ground" in done.stdout
    assert "f1 100.00%" in done.stdout
    assert "deadreckon[train]" in done.stderr
    ochre = np.abs(imread("new/$a$.png")[..., :3] * 255 - (0xD9, 0xA4, 0x41)).max(axis=2) < 20
    assert ochre.sum() > 3000


@pytest.mark.parametrize("name", ["out.pcd", "out.ply"])
def test_open3d_reads_every_point_in_order(ground, name):
    try:
        open3d = import_open3d("this test")
    except ImportError as error:
        pytest.skip(str(error))
    points, classes = yard()
    points[3, :3] = np.nan
    points.tofile("scan.bin")
    ground(f"scan.bin --out {name}")
    cloud = open3d.t.io.read_point_cloud(name).point
    assert np.array_equal(cloud.positions.numpy(), points[:, :3], equal_nan=True)
    assert np.array_equal(cloud.label.numpy().ravel(), (classes == ROAD) & (np.arange(len(points)) != 3))


def test_it_says_when_there_is_no_ground_and_overwrites_only_if_told(ground):
    yard()[0][4000:].tofile("wall.bin")
    Path("out.png").write_text("mine")
    assert "out.png exists" in ground("wall.bin --out out.pcd", 1)
    assert Path("out.png").read_text() == "mine"
    assert "No ground was found" in ground("wall.bin --out out.pcd --overwrite")
    assert "the scan itself" in ground("out.pcd --out out.pcd --overwrite", 1)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("scan.bin --labels short.label", ["scan.bin", "short.label", "10 labels for 5,000 points"]),
        ("scan.bin --labels floats.label", ["scan.bin", "floats.label", "no class"]),
        ("scan.bin --labels absent.label", ["scan.bin", "absent.label"]),
        ("absent.bin", ["absent.bin"]),
        ("empty.bin", ["empty.bin", "no points"]),
        (".", ["folder"]),
        ("scan.bin --method .", ["model.json"]),
        ("scan.bin --out out.las", ["out.las", ".pcd"]),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(ground, line, words):
    np.zeros(10, "<u4").tofile("short.label")
    np.random.default_rng(0).random(5000, np.float32).tofile("floats.label")
    Path("empty.bin").touch()
    before = set(Path().iterdir())
    printed = ground(f"--out out.pcd {line}", 1)
    assert all(word in printed for word in words), printed
    assert set(Path().iterdir()) == before
