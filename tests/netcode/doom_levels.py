"""Small levels in Doom's binary format, and a check on walls that shares no code with the library."""

import struct

import numpy as np

NO_SIDE = 0xFFFF


def wad(lumps):
    body, directory = b"", b""
    for name, data in lumps:
        directory += struct.pack("<II8s", 12 + len(body), len(data), name.encode())
        body += data
    return struct.pack("<4sII", b"PWAD", len(lumps), 12 + len(body)) + body + directory


def two_rooms(step=64, tag=0):
    """The lumps of a hall from (0, 0) to (1024, 512), whose floor is `step` higher east of x = 512."""
    corners = [(0, 0), (0, 512), (512, 512), (1024, 512), (1024, 0), (512, 0)]
    outer = [(0, 1, 0), (1, 2, 0), (2, 3, 1), (3, 4, 1), (4, 5, 1), (5, 0, 0)]
    lines = [(start, end, 1, 0, 0, side, NO_SIDE) for start, end, side in outer] + [(5, 2, 4, 0, 0, 1, 0)]
    return [
        ("MAP01", b""),
        ("THINGS", struct.pack("<hhhHH", 100, 100, 0, 1, 7)),
        ("LINEDEFS", b"".join(struct.pack("<7H", *line) for line in lines)),
        ("SIDEDEFS", b"".join(struct.pack("<28xH", sector) for sector in (0, 1))),
        ("VERTEXES", b"".join(struct.pack("<hh", *corner) for corner in corners)),
        ("SECTORS", struct.pack("<hh18xHH", 0, 256, 0, 0) + struct.pack("<hh18xHH", step, 256, 0, tag)),
    ]


def crosses(start, end, walls):
    """Whether the straight line between two points properly crosses any of the (K, 4) segments."""

    def side(a, b, point):
        (x, y), (to_x, to_y) = np.transpose(b - a), np.transpose(point - a)
        return x * to_y - y * to_x

    start, end, one, other = np.array([start[:2]]), np.array([end[:2]]), walls[:, :2], walls[:, 2:4]
    apart = side(one, other, start) * side(one, other, end) < 0
    return bool((apart & (side(start, end, one) * side(start, end, other) <= 0)).any())
