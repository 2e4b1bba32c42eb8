"""Real players' tracks, from one CSV a match."""

import itertools
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import numpy as np

from deadreckon.errors import InputError
from deadreckon.netcode.others import others_in_match
from deadreckon.netcode.tracks import Tracks, axes_with_up_last
from deadreckon.text_table import Table, read_table

MAX_PLAYERS, MAX_ROWS = 1000, 5_000_000

_KEYS = ("forward", "side", "turn")
_DEGREES_PER_TURN_UNIT = 360 / 256
_LONGEST_GAP_S = 1.0
_TELEPORT_SPEEDS = 4
"""Without a `segment` column, a step at this many times the match's 99th-percentile speed is a teleport."""
_NAMED_BY_LEVEL = re.compile(r"[^_]+(?:_\d{4}-\d\d-\d\d)?_(?P<level>[^_]+)(?:_\d+p)?_[0-9a-f]{6}")


def matches_by_level(root: Path) -> dict[str, list[Path]]:
    """The CSV files in a folder. `KIND[_DATE]_LEVEL[_4p]_ID.csv` names its level; any other file is a level itself."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder of players' CSV files")
    levels = defaultdict(list)
    for file in sorted(root.iterdir()):
        if file.suffix.lower() == ".csv" and not file.name.startswith("."):
            named = _NAMED_BY_LEVEL.fullmatch(file.stem.lower())
            levels[named["level"] if named else file.stem.lower()].append(file)
    if not levels:
        raise InputError(f"{root}: it holds no CSV files")
    return dict(sorted(levels.items()))


def read_match(path: Path, up: str | None = None) -> Tracks:
    """Needs `time` (s), `player` and the horizontal axes; uses height, `yaw`, `alive`, `segment` and keys if there.

    With no `up` axis named it is z, unless the movement plainly says otherwise, which is an error.
    """
    axes = ["xyz"[axis] for axis in axes_with_up_last(up or "z")]
    with path.open("rb") as file:  # Counting is a hundred times as quick as parsing.
        if next(itertools.islice(file, MAX_ROWS, None), None):
            raise InputError(f"{path}: it is over the limit of {MAX_ROWS:,} lines for a match")
    table = read_table(path, required=("time", "player", *axes[:2]))
    time, player = table.seconds("time"), _numbered(table.text("player"))
    if player.max() >= MAX_PLAYERS:
        raise InputError(f"{path}: its {player.max() + 1:,} players are over the limit of {MAX_PLAYERS:,} for a match")
    position = np.column_stack([table.numbers(axis) for axis in axes if axis in table.names])
    if len(huge := np.flatnonzero(np.maximum(np.abs(position).max(axis=1), np.abs(time)) >= 1e15)):
        raise table.error(huge[0], "a time or coordinate of 1e15 or more; times must be in seconds")
    yaw = table.numbers("yaw", allow_empty=True) if "yaw" in table.names else np.full(len(table), np.nan)
    keys = None
    if set(_KEYS) <= set(table.names):
        keys = np.column_stack([table.numbers(key) for key in _KEYS]) * [1, 1, _DEGREES_PER_TURN_UNIT]

    rows = _in_order(table, player, time, position)
    alive = _alive(table)[rows]
    gaps = np.diff(time[rows])[np.diff(player[rows]) == 0]
    if len(gaps) and np.median(gaps) >= _LONGEST_GAP_S:
        raise InputError(f"{path}: a player's rows are mostly {np.median(gaps):g} apart; time must be in seconds")
    starts = (np.diff(player[rows]) != 0) | ~alive[:-1] | (np.diff(time[rows]) > _LONGEST_GAP_S)
    if "segment" in table.names:
        segment = table.text("segment")[rows]
        starts |= segment[1:] != segment[:-1]
    elif not starts.all():
        speed = np.linalg.norm(np.diff(position[rows], axis=0), axis=1) / np.where(starts, np.inf, np.diff(time[rows]))
        if (speed > 0).any():
            starts |= speed > _TELEPORT_SPEEDS * np.quantile(speed[speed > 0], 0.99, method="lower")
    if not alive.any():
        raise InputError(f"{path}: no player in it is ever alive")
    rows, starts = rows[alive], np.append(True, starts)[alive]
    time, position, lengths = time[rows], position[rows], np.diff(np.flatnonzero(starts), append=len(rows))
    if up is None and position.shape[1] == 3:
        _check_z_is_up(path, np.diff(position, axis=0)[~starts[1:]])
    others = others_in_match(time, player[rows], position)
    return Tracks(time, position, yaw[rows], lengths, None if keys is None else keys[rows], others=others)


def _numbered(names: np.ndarray) -> np.ndarray:
    """Each row's player. Two ways of encoding an accent are one name, but Ann and ann may well be two people."""
    spellings, rows = np.unique(names, return_inverse=True)
    composed = np.array([unicodedata.normalize("NFC", name) for name in spellings], dtype=names.dtype)
    return np.unique(composed, return_inverse=True)[1][rows]


def _check_z_is_up(path: Path, steps: np.ndarray) -> None:
    """Players travel about as far along both horizontal axes, and far less along the vertical one."""
    x, y, z = np.abs(steps).sum(axis=0)
    if z > 0.5 * max(x, y) and min(x, y) < 0.5 * z:
        likely = "x" if x < y else "y"
        raise InputError(
            f"{path}: players travel {x:.3g} along x, {y:.3g} along y and {z:.3g} along z, so {likely} looks vertical, "
            f"not z; name the vertical axis, with --up {likely} (data.up={likely} to train)"
        )


def _in_order(table: Table, player: np.ndarray, time: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The rows by player and time, less those that repeat another."""
    rows = np.lexsort((time, player))
    repeats = (np.diff(player[rows]) == 0) & (np.diff(time[rows]) == 0)
    if len(clashes := np.flatnonzero(repeats & np.diff(position[rows], axis=0).any(axis=1))):
        first, second = rows[clashes[0]], rows[clashes[0] + 1]
        raise table.error(second, f"line {table.lines[first]} has this player at the same time in another place")
    return rows[np.append(True, ~repeats)]


def _alive(table: Table) -> np.ndarray:
    if "alive" not in table.names:
        return np.ones(len(table), dtype=bool)
    words = np.strings.lower(table.text("alive"))
    if words[0] in ("true", "false"):
        if len(wrong := np.flatnonzero((words != "true") & (words != "false"))):
            raise table.error(wrong[0], "alive must be true or false, as in the first row")
        return words == "true"
    return table.numbers("alive") != 0
