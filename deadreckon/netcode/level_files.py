"""A level's walls from a file: a Doom `.wad` in the binary format, or a table of segments."""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from deadreckon.errors import InputError
from deadreckon.netcode.hits import DOOM_HIT_RADIUS
from deadreckon.netcode.level import MAX_WALLS, Level
from deadreckon.netcode.tracks import axes_with_up_last
from deadreckon.text_table import read_table

MAX_WAD_BYTES = 200_000_000

_HEADER = struct.Struct("<4sII")
_DIRECTORY = np.dtype([("start", "<u4"), ("size", "<u4"), ("name", "S8")])
_RECORDS = {
    "THINGS": [("place", "<i2", 2), ("angle", "<i2"), ("type", "<u2"), ("flags", "<u2")],
    "LINEDEFS": [("ends", "<u2", 2), ("flags", "<u2"), ("special", "<u2"), ("tag", "<u2"), ("sides", "<u2", 2)],
    "SIDEDEFS": [("textures", "V28"), ("sector", "<u2")],
    "VERTEXES": [("place", "<i2", 2)],
    "SECTORS": [("floor", "<i2"), ("ceiling", "<i2"), ("looks", "V18"), ("special", "<u2"), ("tag", "<u2")],
}
_NO_SIDE, _IMPASSABLE = 0xFFFF, 1
_HIGHEST_STEP, _PLAYER_HEIGHT = 24, 56
_HAND_DOORS = (1, 26, 27, 28, 31, 32, 33, 34, 117, 118)
"""Line specials that open the sector behind them."""
_STAIR_BUILDERS = (7, 8, 100, 127)
"""These raise sectors beyond the tagged one."""
_SCENERY = (*range(25, 34), 35, 36, 37, *range(41, 58), 70, *range(73, 79), 85, 86, 2028)
"""Things that are solid and cannot be destroyed: pillars, lamps, trees."""
_SCENERY_RADIUS, _ON_EVERY_SKILL, _MULTIPLAYER_ONLY = 16, 7, 16


def load_level(source: str | Path | ArrayLike, up: str = "z") -> Level:
    """From a `.wad` with one level, a table with the columns x1, y1, x2 and y2, or (K, 4) such segments.

    Walls lie in the game's two horizontal axes, in the order x, y, z: with y up, a table has x1, z1, x2 and z2.
    """
    axes = axes_with_up_last(up)[:2]
    if not isinstance(source, str | Path):
        return Level.of_segments(source, swap_axes=axes[0] > axes[1])
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such level file")
    if path.suffix.lower() == ".wad":
        records = _read_records(path)
        try:
            return Level(_doom_walls(records), DOOM_HIT_RADIUS, _doom_floor_edges(records))
        except IndexError:
            raise InputError(f"{path}: one of its lines names a vertex, side or sector that it lacks") from None
    columns = [f"{'xyz'[axis]}{end}" for end in (1, 2) for axis in axes]
    table = read_table(path, required=columns)
    segments = np.column_stack([table.numbers(column) for column in columns])
    try:
        return Level.of_segments(segments)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def level_beside(match: Path) -> Path | None:
    """A match's level, if it lies beside it as NAME.wad, or as a table in NAME.walls."""
    files = (match.with_suffix(suffix) for suffix in (".wad", ".WAD", ".walls"))
    return next((file for file in files if file.is_file()), None)


def _read_records(path: Path) -> dict[str, np.ndarray]:
    if (size := path.stat().st_size) > MAX_WAD_BYTES:
        raise InputError(f"{path}: its {size / 1e6:,.0f} MB are over the limit of {MAX_WAD_BYTES / 1e6:,.0f} MB")
    data = path.read_bytes()
    kind, lumps, start = _HEADER.unpack_from(data.ljust(_HEADER.size))
    if kind not in (b"PWAD", b"IWAD"):
        raise InputError(f"{path}: not a WAD file")
    if start + lumps * _DIRECTORY.itemsize > size:
        raise InputError(f"{path}: the file is cut short")
    directory = np.frombuffer(data, _DIRECTORY, lumps, start)
    if np.isin(directory["name"], [b"TEXTMAP", b"BEHAVIOR"]).any():
        raise InputError(f"{path}: it is in the UDMF or Hexen format; save it in Doom's, or give its walls as a table")
    records = {}
    for name, fields in _RECORDS.items():
        entries, record = directory[directory["name"] == name.encode()].tolist(), np.dtype(fields)  # type: ignore[call-overload]
        if len(entries) != 1:
            cause = f"it holds {len(entries)} levels; save the one played by itself" if entries else f"it has no {name}"
            raise InputError(f"{path}: {cause}")
        start, length, _ = entries[0]
        if start + length > size or length % record.itemsize:
            raise InputError(f"{path}: its {name} are cut short")
        if length // record.itemsize > MAX_WALLS:
            raise InputError(f"{path}: its {length // record.itemsize:,} {name} are over the limit of {MAX_WALLS:,}")
        records[name] = np.frombuffer(data, record, length // record.itemsize, start)
    if not len(records["LINEDEFS"]):
        raise InputError(f"{path}: its level has no lines")
    return records


def _doom_walls(records: dict[str, np.ndarray]) -> np.ndarray:
    """(K, 5) for `Level`. The file does not tell where a door or a lift stands during play, so those stop nobody."""
    lines, sectors = records["LINEDEFS"], records["SECTORS"]
    two_sided = lines["sides"][:, 1] != _NO_SIDE
    ends, beside = _ends(records), records["SIDEDEFS"]["sector"][lines["sides"][two_sided]]
    floor, ceiling = (sectors[height][beside].astype(float) for height in ("floor", "ceiling"))

    moves = (sectors["tag"] != 0) | (sectors["ceiling"] <= sectors["floor"]) & (sectors["special"] != 0)
    moves[beside[np.isin(lines["special"][two_sided], _HAND_DOORS), 1]] = True
    fixed = ~moves[beside].any(axis=1)
    too_low = fixed & (ceiling.min(axis=1) - floor.max(axis=1) < _PLAYER_HEIGHT)
    solid = too_low | (lines["flags"][two_sided] & _IMPASSABLE != 0)

    walls = [np.column_stack([ends[~two_sided], np.full((~two_sided).sum(), np.inf)]), _scenery(records["THINGS"])]
    for side in (0, 1):
        here, there = floor[:, side], floor[:, 1 - side]
        stops = solid | fixed & (there - here > _HIGHEST_STEP)
        top = np.where(solid, np.inf, there - _HIGHEST_STEP)
        walls.append(np.column_stack([np.roll(ends[two_sided], 2 * side, axis=1), top])[stops])
    return np.vstack(walls)


def _doom_floor_edges(records: dict[str, np.ndarray]) -> np.ndarray:
    """(K, 6) for `Floors`, with every lift where it starts."""
    sides = records["LINEDEFS"]["sides"]
    heights = np.full(sides.shape, -np.inf)
    heights[sides != _NO_SIDE] = records["SECTORS"]["floor"][records["SIDEDEFS"]["sector"][sides[sides != _NO_SIDE]]]
    return np.hstack([_ends(records), heights])


def _ends(records: dict[str, np.ndarray]) -> np.ndarray:
    return records["VERTEXES"]["place"][records["LINEDEFS"]["ends"]].reshape(-1, 4).astype(float)


def _scenery(things: np.ndarray) -> np.ndarray:
    always = things["flags"] & (_ON_EVERY_SKILL | _MULTIPLAYER_ONLY) == _ON_EVERY_SKILL
    centres = things["place"][always & np.isin(things["type"], _SCENERY)].astype(float)
    corners = centres[:, None] + _SCENERY_RADIUS * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    faces = np.concatenate([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 4)
    return np.column_stack([faces, np.full(len(faces), np.inf)])
