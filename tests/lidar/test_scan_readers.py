import numpy as np
import pytest
from pypcd4 import Encoding
from recordings import START_NS, as_records, bag_writer, room_scan, write_kitti_root, write_pcd, write_ply, write_room

from deadreckon.errors import InputError
from deadreckon.lidar.scans import open_scans, read_scan
from deadreckon.lidar.scans.kitti import KittiSequence
from deadreckon.lidar.scans.scan import TIME_FIELDS
from deadreckon.lidar.sensors import MAX_POINTS

POINTS = room_scan(0, 500)[:, :3]
OFFSETS_NS = np.arange(500, dtype=np.uint32) * 200_000
KINDS = ["bag", "db3", "mcap"]


def assert_cut_is_refused(path):
    whole = path.read_bytes()
    for kept in (whole[:30], whole[: len(whole) // 2], whole[: whole.rindex(b"\n", 0, -40) + 1], whole[:-16]):
        path.write_bytes(kept)
        with pytest.raises(InputError, match=path.name):
            read_scan(path)


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_pcd(tmp_path, encoding):
    scan = read_scan(write_pcd(tmp_path / "a.PCD", as_records(POINTS, t=OFFSETS_NS), encoding))
    np.testing.assert_allclose(scan.points, POINTS, atol=1e-6)
    np.testing.assert_array_equal(scan.point_times, OFFSETS_NS)
    assert_cut_is_refused(tmp_path / "a.PCD")


def test_a_text_pcd_may_be_spaced_and_saved_in_any_way(tmp_path):
    path = write_pcd(tmp_path / "a.pcd", as_records(POINTS), Encoding.ASCII)
    path.write_text(path.read_text().replace(" ", " \t").replace("\n", " \r\n"), encoding="utf-8-sig")
    np.testing.assert_allclose(read_scan(path).points, POINTS, atol=1e-6)


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply(tmp_path, form):
    scan = read_scan(write_ply(tmp_path / "a.ply", as_records(POINTS, t=OFFSETS_NS), form))
    np.testing.assert_array_equal(scan.points, POINTS)
    np.testing.assert_array_equal(scan.point_times, OFFSETS_NS)
    assert_cut_is_refused(tmp_path / "a.ply")


@pytest.mark.parametrize("field", TIME_FIELDS)
def test_absolute_point_times_become_relative_and_date_the_scan(tmp_path, field):
    scan = read_scan(write_pcd(tmp_path / "a.pcd", as_records(POINTS, **{field: OFFSETS_NS + np.uint64(START_NS + 1)})))
    np.testing.assert_array_equal(scan.point_times, OFFSETS_NS)
    assert scan.time == pytest.approx(START_NS / 1e9 + 0.05, abs=1e-3)


@pytest.mark.parametrize("name", ["a.bin", "a.pcd.bin"])
@pytest.mark.parametrize("width", [3, 4, 5, 6])
@pytest.mark.parametrize("count", [240, 12_000])  # Either makes a whole number of points of any width.
def test_the_values_tell_how_many_floats_a_point_has(tmp_path, name, width, count):
    points = np.column_stack([room_scan(0, count), np.arange(count) % 32, np.linspace(0, 0.1, count)])[:, :width]
    points.astype("f4").tofile(tmp_path / name)
    np.testing.assert_array_equal(read_scan(tmp_path / name).points, points.astype("f4"))


def test_real_scans_keep_their_width_under_any_name_and_order(tmp_path, real_data):
    for file, width in (("sensors/nuscenes/sweep.pcd.bin", 5), ("kitti/sequences/04/velodyne/000000.bin", 4)):
        points = np.fromfile(real_data / file, "f4").reshape(-1, width)[:34_680]
        for rows in (points, np.random.default_rng(0).permutation(points), points[:60]):
            for name in ("a.bin", "a.pcd.bin"):
                rows.tofile(tmp_path / name)
                np.testing.assert_array_equal(read_scan(tmp_path / name).points, rows)


def test_empty_tiny_and_invalid_points_are_scans_too(tmp_path):
    spoilt = room_scan(0)
    spoilt[::2, :3], spoilt[1::8, :3], spoilt[3::8, 0] = np.nan, 0, np.inf
    for points in (*(room_scan(seed, count) for count in (0, 1, 3, 5, 15, 30) for seed in range(5)), spoilt):
        points.tofile(tmp_path / "a.bin")
        np.testing.assert_array_equal(read_scan(tmp_path / "a.bin").points, points)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bin", room_scan(0).tobytes()[:-6], "cut short"),
        ("a.bin", room_scan(0).tobytes()[:-4], "cut short"),
        ("a.bin", room_scan(0).astype("f8").tobytes(), "not a scan"),
        ("a.bin", np.random.default_rng(0).bytes(4800), "not a scan"),
        ("a.bin", b"1.25 -3.5 0.750\n" * 300, "not a scan"),
        ("a.pcd", room_scan(0).tobytes(), "not a PCD"),
        ("a.ply", b"", "not a PLY"),
        ("a.pcd", b"POINTS 99999999999\nDATA binary\n", "limit"),
        ("a.pcd", b"FIELDS a\nSIZE 4\nTYPE F\nCOUNT 1\nWIDTH 1\nPOINTS 1\nDATA ascii\n1\n", "no x, y and z"),
        ("a.pcd", b"FIELDS x\nSIZE 4\nTYPE F\nCOUNT 999999999\nWIDTH 1\nPOINTS 1\nDATA ascii\n1\n", "COUNT"),
        ("a.bag", b"not a bag", "not a valid bag"),
        ("a.mcap", b"not a bag", "not a valid bag"),
        ("a.db3", b"not a bag", "not a valid bag"),
        ("a.las", b"LASF", "no scan or bag"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(open_scans(tmp_path / name))


def test_too_many_points_are_refused_unread(tmp_path):
    with (tmp_path / "a.bin").open("wb") as file:
        file.truncate(16 * (MAX_POINTS + 1))
    with pytest.raises(InputError, match="limit"):
        read_scan(tmp_path / "a.bin")


def test_natural_order_without_the_strays(tmp_path):
    folder = write_room(tmp_path / "mes données (2)", 11)
    for stray in ("._1.bin", "notes.txt", "map.pcd", "3 - Copy.bin", "Thumbs.db"):
        (folder / stray).write_text("stray")
    source = open_scans(folder)
    assert [scan.name for scan in source] == [f"{index}.bin" for index in range(11)]
    assert "3 - Copy.bin, map.pcd" in source.notes[0]
    assert source.sensor is None


@pytest.mark.parametrize(
    "stems",
    [
        ["9.95", "10.0", "10.05", "10.1", "10.15"],
        ["run1.9", "run1.10", "run1.11", "run2.1"],
        ["1700000000.950000000", "1700000001.50000000", "1700000001.150000000"],
    ],
    ids=["decimals", "counters", "unpadded-nanoseconds"],
)
def test_numbers_after_a_dot_keep_their_order(tmp_path, stems):
    for stem in stems:
        room_scan(0, 100).tofile(tmp_path / f"{stem}.bin")
    assert [scan.name for scan in open_scans(tmp_path)] == [f"{stem}.bin" for stem in stems]


def test_two_series_or_recordings_are_never_mixed(tmp_path):
    write_room(write_room(tmp_path / "a", 2, "left_{}.bin"), 2, "right_{}.bin")
    with pytest.raises(InputError, match=r"left_0\.bin, right_0\.bin"):
        open_scans(tmp_path / "a")
    write_room(tmp_path / "b", 1)
    with pytest.raises(InputError, match=r"several recordings.* a, b"):
        open_scans(tmp_path)


@pytest.mark.parametrize(
    "names",
    [("1700000000.25.bin", "1700000000.5.bin"), ("n8__LIDAR__1700000000250000.bin", "n8__LIDAR__1700000000500000.bin")],
)
def test_times_in_names(tmp_path, names):
    for name in names:
        room_scan(0, 100).tofile(tmp_path / name)
    assert [(scan.name, scan.time - 1.7e9) for scan in open_scans(tmp_path)] == [(names[0], 0.25), (names[1], 0.5)]


def test_a_clock_that_started_with_the_sensor_is_not_taken_for_dates(tmp_path):
    for start_ns in (1_500_000_000_000, 1_500_100_000_000):
        write_pcd(tmp_path / f"{start_ns}.pcd", as_records(POINTS, t=OFFSETS_NS + np.uint64(start_ns)))
    assert [scan.time for scan in open_scans(tmp_path)] == [None, None]
    (tmp_path / "times.txt").write_text("0\n100\n")
    with pytest.raises(InputError, match=r"times\.txt.*in seconds"):
        open_scans(tmp_path)


def test_some_of_a_sequences_scans_keep_their_own_times(tmp_path):
    sequence = write_kitti_root(tmp_path)
    (sequence / "velodyne/000001.bin").unlink()
    source = open_scans(sequence)
    assert [scan.time for scan in source] == pytest.approx([0, 0.208, 0.312, 0.416])
    assert source.truth is None


def test_kitti_root_and_its_faults(tmp_path):
    write_kitti_root(tmp_path / "dataset")
    for root in (tmp_path, tmp_path / "dataset"):
        sequence = KittiSequence(root, 4)
        np.testing.assert_allclose(sequence.true_poses()[-1, :3, 3], [0.8, 0, 0], atol=1e-12)
        np.testing.assert_array_equal(sequence.scan(2).points, room_scan(2))
        assert (len(sequence), sequence.scan(2).time, open_scans(root).sensor) == (5, 0.208, "kitti")
    with pytest.raises(InputError, match="poses is not the root"):
        KittiSequence(tmp_path / "dataset/poses", 4)
    with pytest.raises(InputError, match=r"sequence 09 is missing.*04"):
        KittiSequence(tmp_path, 9)
    sequence.scan_files[-1].unlink()
    with pytest.raises(InputError, match=r"4 scans.*5 poses"):
        KittiSequence(tmp_path, 4).true_poses()


def test_real_kitti(real_data):
    reference = np.loadtxt(real_data / "reference/04.txt").reshape(-1, 3, 4)
    np.testing.assert_allclose(KittiSequence(real_data / "kitti", 4).true_poses()[:, :3], reference, atol=1e-6)
    raw = open_scans(real_data / "kitti_raw")
    assert (len(raw), raw.sensor) == (144, "kitti_raw")
    assert next(iter(raw)).time % 60 == pytest.approx(51.158069, abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "compress"), [*((kind, None) for kind in KINDS), ("db3", "FILE"), ("db3", "MESSAGE"), ("mcap", "STORAGE")]
)
def test_bags_with_any_layout_of_fields(tmp_path, kind, compress):
    plain = as_records(POINTS, ring=np.zeros(500, "u2"), t=OFFSETS_NS)
    clouds = [plain, plain.reshape(4, -1), as_records(POINTS, ">f8", t=OFFSETS_NS.astype(">u4"))]
    with bag_writer(tmp_path / f"a.{kind}", kind, compress) as write:
        for index, records in enumerate([*clouds, plain[:0]]):
            write(records, index)
    *scans, empty = source = open_scans(tmp_path / f"a.{kind}")
    assert (len(source), len(empty.points)) == (4, 0)
    for index, scan in enumerate(scans):
        np.testing.assert_array_equal(scan.points, POINTS)
        np.testing.assert_array_equal(scan.point_times, OFFSETS_NS)
        assert scan.time == pytest.approx(START_NS / 1e9 + 0.1 * index, abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_several_topics_need_a_choice(tmp_path, kind):
    path = tmp_path / f"a.{kind}"
    with bag_writer(path, kind) as write:
        write(as_records(POINTS), 0, "/front")
        write(as_records(POINTS[:7]), 1, "/rear")
    for topic in (None, "/roof"):
        with pytest.raises(InputError, match=r"--topic.*/front.*/rear"):
            open_scans(path, topic)
    assert [len(scan.points) for scan in open_scans(path, "rear")] == [7]


@pytest.mark.parametrize("kind", KINDS)
def test_split_bags_are_read_in_order_up_to_a_damaged_part(tmp_path, kind):
    (folder := tmp_path / "split").mkdir()
    for part in (2, 9, 10):
        with bag_writer(made := tmp_path / f"a_{part}.{kind}", kind) as write:
            write(as_records(POINTS[:part]), part)
        (next(made.glob(f"*.{kind}")) if made.is_dir() else made).rename(folder / made.name)
    assert [len(scan.points) for scan in open_scans(folder)] == [2, 9, 10]

    last = folder / f"a_10.{kind}"
    last.write_bytes(last.read_bytes()[:1000])
    scans = iter(open_scans(folder))
    assert [len(next(scans).points) for _ in range(2)] == [2, 9]
    with pytest.raises(InputError, match="a_10"):
        next(scans)


@pytest.mark.parametrize(
    ("kind", "compress"), [*((kind, None) for kind in KINDS), ("bag", "LZ4"), ("bag", "BZ2"), ("mcap", "STORAGE")]
)
def test_a_cut_bag_gives_its_scans_up_to_the_cut(tmp_path, kind, compress):
    with bag_writer(path := tmp_path / f"a.{kind}", kind, compress) as write:
        for index in range(24):
            write(as_records(room_scan(index)), index)
            write(as_records(POINTS), index, "/rear")
    file = next(path.glob(f"*.{kind}")) if path.is_dir() else path
    file.write_bytes(left := file.read_bytes()[: file.stat().st_size * 3 // 4])
    source, scans = open_scans(path, "/points"), []
    with pytest.raises(InputError, match=f"{file.name}: it is cut short"):
        scans.extend(source)
    assert 12 <= len(scans) == len(source) <= 18  # A chunk that was cut is lost whole.
    for index, scan in enumerate(scans):
        np.testing.assert_array_equal(scan.points, room_scan(index)[:, :3])
    assert file.read_bytes() == left


def test_separate_bags_are_not_joined(tmp_path):
    for name, index in (("monday", 0), ("tuesday", 864_000)):
        with bag_writer(tmp_path / f"{name}.bag", "bag") as write:
            write(as_records(POINTS), index)
    with pytest.raises(InputError, match="separate recordings"):
        open_scans(tmp_path)


@pytest.mark.parametrize("stamp_ns", [0, START_NS])
def test_useless_stamps_give_way_to_the_recorders_clock(tmp_path, stamp_ns):
    with bag_writer(tmp_path / "a.bag", "bag") as write:
        for index in (0, 1, 3):
            write(as_records(POINTS), index, stamp_ns=stamp_ns)
    assert np.diff([scan.time for scan in open_scans(tmp_path / "a.bag")]) == pytest.approx([0.1, 0.2], abs=1e-5)
