"""Small recordings for tests, written without the product's help."""

from contextlib import contextmanager

import numpy as np
from pypcd4 import Encoding, PointCloud
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

CLOUD = "sensor_msgs/msg/PointCloud2"
STEP_M = 0.2
START_NS = 1_700_000_000 * 10**9


def room_scan(index, count=12_000):
    """(count, 4) points on the walls of a hall, seen from `index` steps along x."""
    random = np.random.default_rng(index)
    low, high = np.array([-12.0, -6.0, -1.7]), np.array([18.0, 9.0, 3.0])
    points = random.uniform(low, high, (count, 3))
    axis = random.integers(3, size=count)
    points[np.arange(count), axis] = np.where(random.random(count) < 0.5, low[axis], high[axis])
    return np.column_stack([points - (STEP_M * index, 0, 0), random.random(count)]).astype(np.float32)


def write_room(folder, scans=5, name="{}.bin"):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(scans):
        room_scan(index).tofile(folder / name.format(index))
    return folder


def write_kitti_root(root, scans=5):
    """Sequence 04 of a vehicle that drives along the LiDAR's x, which is the camera's z."""
    sequence = write_room(root / "sequences/04/velodyne", scans, "{:06}.bin").parent
    (sequence / "calib.txt").write_text("Tr: 0 -1 0 0 0 0 -1 -0.1 1 0 0 -0.3\n")
    (sequence / "times.txt").write_text("".join(f"{0.104 * index:e}\n" for index in range(scans)))
    (root / "poses").mkdir()
    (root / "poses/04.txt").write_text("".join(f"1 0 0 0 0 1 0 0 0 0 1 {STEP_M * i}\n" for i in range(scans)))
    return sequence


def as_records(points, layout="<f4", **extra_fields):
    fields = {**{axis: points[:, i].astype(layout) for i, axis in enumerate("xyz")}, **extra_fields}
    return np.rec.fromarrays(list(fields.values()), names=list(fields), aligned=True)


def write_pcd(path, records, encoding=Encoding.BINARY):
    names = records.dtype.names
    cloud = PointCloud.from_points([records[name] for name in names], names, [records.dtype[name] for name in names])
    cloud.save(path, encoding)
    return path


def write_ply(path, records, form):
    """Of x, y, z and t."""
    properties = "".join(f"property float {axis}\n" for axis in "xyz") + "property uint t\n"
    with path.open("wb") as file:
        file.write(f"ply\nformat {form} 1.0\nelement vertex {len(records)}\n{properties}end_header\n".encode())
        ordered = records.astype(records.dtype.newbyteorder(">" if "big" in form else "<"))
        np.savetxt(file, records, fmt="%.9g") if form == "ascii" else file.write(ordered.tobytes())
    return path


@contextmanager
def bag_writer(path, kind, compress=None):
    """Yields `write(records, index)`. `kind` is bag, db3 or mcap; records of shape (rows, N) get padded rows."""
    store = get_typestore(Stores.ROS1_NOETIC if kind == "bag" else Stores.ROS2_HUMBLE)
    types = {name.rpartition("/")[2]: made for name, made in store.types.items()}
    plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
    writer = rosbag1.Writer(path) if kind == "bag" else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    if compress and kind == "bag":
        writer.set_compression(rosbag1.Writer.CompressionFormat[compress])
    elif compress:
        writer.set_compression(rosbag2.CompressionMode[compress], rosbag2.CompressionFormat.ZSTD)
    connections = {}

    def write(records, index, topic="/points", stamp_ns=None):
        received_ns = START_NS + index * 10**8
        stamp = store.types["builtin_interfaces/msg/Time"](
            *divmod(received_ns if stamp_ns is None else stamp_ns, 10**9)
        )
        header = types["Header"](*([index] if kind == "bag" else []), stamp, "lidar")
        codes = {"u2": 4, "u4": 6, "f4": 7, "f8": 8}
        fields = [
            types["PointField"](name, offset, codes[dtype.str[1:]], 1)
            for name, (dtype, offset) in reversed(records.dtype.fields.items())
        ]
        rows = np.atleast_2d(records)
        data = np.pad(np.asarray(rows).view(np.uint8), [(0, 0), (0, 8 * (len(rows) > 1))])
        big_endian = records.dtype["x"].str[0] == ">"
        cloud = types["PointCloud2"](
            header, *rows.shape, fields, big_endian, records.itemsize, data.shape[1], data.ravel(), False
        )
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, CLOUD, typestore=store)
        serialize = store.serialize_ros1 if kind == "bag" else store.serialize_cdr
        writer.write(connections[topic], received_ns + 10**6, serialize(cloud, CLOUD))

    with writer:
        yield write
