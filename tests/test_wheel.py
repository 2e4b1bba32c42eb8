"""The built wheel, installed read-only outside the checkout, beside nothing but the packages that it declares.

Those are linked from the tests' own environment, so nothing is downloaded.
"""

import json
import os
import subprocess
import sys
import venv
import zipfile
from importlib import metadata

import numpy as np
import pytest
from lidar.recordings import STEP_M, room_scan, write_room
from packaging.requirements import Requirement
from train_runs import REPOSITORY, SMALL_ODOMETRY

COMPILING = "compiling for this machine"


class Installation:
    def __init__(self, folder):
        self.folder = folder
        build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
        subprocess.run(build, cwd=REPOSITORY, check=True)
        (self.wheel,) = folder.glob("*.whl")
        venv.create(folder / "venv", symlinks=True)
        install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", self.wheel]
        subprocess.run([sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", *install], check=True)
        (self.package,) = folder.glob("venv/lib/*/site-packages/deadreckon")
        self.link_requirements("", self.package.parent)
        # Permissions do not bind root, but nobody can make a folder where a file has its name.
        for place in {path.parent for path in self.package.rglob("*.py")}:
            (place / "__pycache__").touch()
        self.files = sorted(self.package.rglob("*"))

    def link_requirements(self, extra, site):
        (ours,) = metadata.distributions(name="deadreckon", path=[str(self.package.parent)])
        seen, waiting = set(), [(ours, extra)]
        while waiting:
            needer, its_extra = waiting.pop()
            for wanted in map(Requirement, needer.requires or ()):
                if wanted in seen or (wanted.marker and not wanted.marker.evaluate({"extra": its_extra})):
                    continue
                seen.add(wanted)
                found = ours if wanted.name == "deadreckon" else metadata.distribution(wanted.name)
                waiting += [(found, name) for name in ("", *wanted.extras)]
                for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                    if found is not ours and not (site / name).exists():
                        (site / name).symlink_to(found.locate_file(name))

    def run(self, program, *words, code=0, **environment):
        """In a home of its own. Nothing may be written to the installation."""
        home = {"HOME": self.folder / "home", "PATH": os.defpath, "OMP_NUM_THREADS": "1", **environment}
        command = [self.folder / "venv/bin" / program, *words]
        done = subprocess.run(command, cwd=self.folder, env=home, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        assert sorted(self.package.rglob("*")) == self.files
        return done


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("été 2027"))
    write_room(installation.folder / "scans")
    rows = "".join(f"{tic / 35},ann,{8 * tic},0,0,0\n" for tic in range(200))
    (installation.folder / "tracks.csv").write_text(f"time,player,x,y,z,yaw\n{rows}")
    return installation


def test_it_adds_one_name_and_holds_every_config_and_weight(installed):
    names = set(zipfile.ZipFile(installed.wheel).namelist())
    assert {name.partition("/")[0] for name in names if ".dist-info/" not in name} == {"deadreckon"}
    assert not [name for name in names if "__pycache__" in name]
    for folder, home in (("conf", "deadreckon/_experiments/"), ("deadreckon/weights", "")):
        files = {home + path.relative_to(REPOSITORY).as_posix() for path in (REPOSITORY / folder).rglob("*.*")}
        assert files and files <= names


def test_the_base_install_has_no_torch_and_help_imports_no_library(installed):
    assert "No module named 'torch'" in installed.run("python", "-c", "import torch", code=1).stderr
    done = installed.run("deadreckon", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert "odometry" in done.stdout and "argparse" in done.stderr and "numpy" not in done.stderr


def test_odometry_compiles_once_into_the_users_cache_and_is_scored(installed):
    assert COMPILING in installed.run("deadreckon", "odometry", "scans", "--out", "first").stderr
    assert COMPILING not in installed.run("deadreckon", "odometry", "scans", "--out", "second").stderr
    assert "data:image/png" in (installed.folder / "second/report.html").read_text()
    (installed.folder / "truth.txt").write_text("".join(f"{i / 10} {STEP_M * i} 0 0 0 0 0 1\n" for i in range(5)))
    scores = json.loads(installed.run("deadreckon", "score", "second/poses_tum.txt", "truth.txt", "--json").stdout)
    assert scores["ate"] < 0.03


def test_kernels_run_with_no_writable_folder_at_all(installed):
    script = "import numpy, deadreckon.lidar.sensors as s; print(len(s.correct_points(numpy.eye(4, 3), None)))"
    done = installed.run("python", "-c", script, HOME=installed.folder / "tracks.csv")
    assert done.stdout == "3\n" and COMPILING in done.stderr


def test_ground(installed):
    installed.run("deadreckon", "ground", "scans/0.bin", "--out", "ground.npy")
    on_the_floor = room_scan(0)[:, 2] < -1.6
    assert (np.load(installed.folder / "ground.npy")[:, 3] == on_the_floor).mean() > 0.9


def test_compensate_and_the_shipped_forecaster(installed):
    done = installed.run("deadreckon", "compensate", "tracks.csv", "--latency-ms", "200", "--json", "--out", "c.html")
    errors = {row["method"]: row["error"] for row in json.loads(done.stdout)["results"]}
    assert errors["forecaster-doom"] < errors["nc"] / 2 and (installed.folder / "c.html").is_file()
    script = """from deadreckon import Compensator
players = Compensator("forecaster-doom")
for tic in range(40):
    players.observe("ann", time=tic / 35, position=(8 * tic, 0, 0), yaw=0)
print(players.predict(time=42 / 35)["ann"][0])"""
    assert float(installed.run("python", "-c", script).stdout) == pytest.approx(8 * 42, abs=8)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("train +experiment=kitti_odo", "train"),
        ("duel --headless", "train"),
        ("odometry scans --out none --method network", "train"),
        ("ground scans/0.bin --out none.npy --method network", "train"),
        ("odometry scans --out none --method gicp", "open3d"),
        ("view scans", "open3d"),
    ],
)
def test_a_missing_extra_is_named(installed, command, extra):
    message = installed.run("deadreckon", *command.split(), code=1).stderr
    assert "pip install" in message and f"[{extra}]" in message and "Traceback" not in message


def test_a_missing_system_library_is_named(installed, tmp_path):
    (tmp_path / "open3d.py").write_text("import ctypes; ctypes.CDLL('libGL.so.absent')")
    assert "apt install libgl1" in installed.run("deadreckon", "view", "scans", code=1, PYTHONPATH=tmp_path).stderr


def test_train_runs_with_its_extra(installed, tmp_path):
    (site := tmp_path / "site-packages").mkdir()  # Under another name, the cache would hash them as a user's code.
    installed.link_requirements("train", site)
    installed.run("deadreckon", "train", *SMALL_ODOMETRY, PYTHONPATH=site)
    (metrics,) = installed.folder.glob("outputs/kitti_odo/*/metrics.json")
    assert "simulated" in json.loads(metrics.read_text())["data"]
    assert (metrics.parent / "model/weights.safetensors").is_file() and (metrics.parent / "report.html").is_file()
