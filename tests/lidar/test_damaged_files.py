"""Whatever happens to a file's bytes, it is read, or refused by an error that names it."""

import numpy as np
import pytest
from pypcd4 import Encoding
from recordings import as_records, bag_writer, room_scan, write_pcd, write_ply

from deadreckon.cli import main
from deadreckon.errors import InputError
from deadreckon.lidar.pose_files import read_calibration, read_times
from deadreckon.lidar.scans import open_scans

ROUNDS = 100
SPLINTERS = [b"", b"\n", b" ", b",", b'"', b"#", b"-1", b"0", b"nan", b"1e308", b"9" * 20, b"\0" * 4, b"\xff" * 4]
RECORDS = as_records(room_scan(0, 60), t=np.arange(60, dtype="u4"))
KITTI_ROWS = [f"1 0 0 {3 * i} 0 1 0 0 0 0 1 0\n" for i in range(12)]
TEXTS = {
    "kitti.txt": "".join(KITTI_ROWS),
    "numbered.txt": "".join(f"{i} {row}" for i, row in enumerate(KITTI_ROWS)),
    "tum.csv": "time,x,y,z,qx,qy,qz,qw\n" + "".join(f"{i / 10},{3 * i},0,0,0,0,0,1\n" for i in range(12)),
    "times.txt": "".join(f"2011-09-26 13:10:5{i}.158069617\n" for i in range(5)),
    "calib.txt": "P0: 7 0 6\nTr: 0 -1 0 0 0 0 -1 -0.1 1 0 0 -0.3\n",
}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def damaged_in_turn(path):
    """Rewrites the file before each step: a few bytes changed, added or dropped, and sometimes the end cut off."""
    whole, random = path.read_bytes(), np.random.default_rng(0)
    for _ in range(ROUNDS):
        data = bytearray(whole)
        for _ in range(random.integers(1, 4)):
            at = int(len(data) * random.random() ** 2)  # Headers come first.
            splinter = SPLINTERS[random.integers(len(SPLINTERS))] if random.random() < 0.7 else random.bytes(1)
            data[at : at + random.choice([0, len(splinter), len(splinter), 3])] = splinter
        path.write_bytes(data[: random.integers(len(data))] if random.random() < 0.1 else data)
        yield


def write_recording(path, form):
    if path.suffix == ".bin":
        room_scan(0, 60).tofile(path)
    elif path.suffix == ".pcd":
        write_pcd(path, RECORDS, Encoding(form))
    elif path.suffix == ".ply":
        write_ply(path, RECORDS, form)
    else:
        with bag_writer(path, path.suffix[1:]) as write:
            write(RECORDS, 0)
            write(RECORDS, 1)
    return next(path.glob(f"*{path.suffix}")) if path.is_dir() else path


@pytest.mark.parametrize(
    ("suffix", "form"),
    [
        *((suffix, "") for suffix in ("bin", "bag", "db3", "mcap")),
        *(("pcd", form) for form in ("ascii", "binary", "binary_compressed")),
        *(("ply", form) for form in ("ascii", "binary_little_endian")),
    ],
)
def test_damaged_recordings(tmp_path, suffix, form):
    path, refusals = write_recording(tmp_path / f"a.{suffix}", form), 0
    for _ in damaged_in_turn(path):
        try:
            for scan in open_scans(path):
                assert scan.points.dtype == np.float32 and scan.points.shape[1] >= 3
                assert scan.point_times is None or scan.point_times.shape == scan.points.shape[:1]
        except InputError as error:
            assert path.name in str(error)
            refusals += 1
    assert refusals


@pytest.mark.parametrize("name", ["kitti.txt", "numbered.txt", "tum.csv"])
def test_damaged_poses(tmp_path, capsys, name):
    for copy in (name, "truth.txt"):
        (tmp_path / copy).write_text(TEXTS[name])
    for _ in damaged_in_turn(tmp_path / name):
        failed = main(["score", str(tmp_path / name), str(tmp_path / "truth.txt"), "--align", "sim3", "--json"])
        output = capsys.readouterr()
        assert name in output.err if failed else "NaN" not in output.out and "Infinity" not in output.out


@pytest.mark.parametrize(("name", "read"), [("times.txt", read_times), ("calib.txt", read_calibration)])
def test_damaged_times_and_calibration(tmp_path, name, read):
    (tmp_path / name).write_text(TEXTS[name])
    for _ in damaged_in_turn(tmp_path / name):
        try:
            assert np.isfinite(read(tmp_path / name)).all()
        except InputError as error:
            assert name in str(error)
