"""Where players have walked so far in a match, and which way: what stands in for the walls when there is no level."""

import numpy as np

from deadreckon.jit import kernel
from deadreckon.netcode.tracks import Tracks
from deadreckon.netcode.window import Window

_LEFTWARDS = np.array([0.2, 0.45, 0.8, 1.2, 1.57, 2.1, 2.6])
_TURNS = np.concatenate([[0], _LEFTWARDS, [np.pi], -_LEFTWARDS[::-1]])
"""The directions that are probed, in radians from the player's course."""
TRAILS_SHAPE = (4, len(_TURNS))
"""The share of near and of far probes that anyone has passed, then the share passed in the probe's own direction."""

# Lengths are in seconds at the game's usual speed.
_CELL_S, _STOREY_S = 0.035, 0.12
_NEAR_PROBES, _FAR_PROBES = 3, 6
_LONGEST_STEP_S, _FASTEST_STEP = 0.3, 4.0
_SIDE, _STOREYS = 512, 16


class Trails:
    """A grid of 4 MB that wraps around. Each cell has a bit for each eighth of the compass."""

    def __init__(self, usual_speed: float, by_height: bool = True) -> None:
        self._grid = np.zeros((_STOREYS if by_height else 1, _SIDE, _SIDE), np.uint8)
        self._per_speed = 1 / usual_speed

    def mark(self, start: np.ndarray, end: np.ndarray, gap_s: float) -> None:
        """One player's step between two positions, unless it is too long to have been walked in a straight line."""
        _mark(self._grid, self._per_speed, start, end, gap_s)

    def around(self, window: Window) -> np.ndarray:
        return _around_each(self._grid, self._per_speed, window.position)

    def through_match(self, tracks: Tracks, rows: np.ndarray, marking: np.ndarray | None = None) -> np.ndarray:
        """(N, *TRAILS_SHAPE) for a client that gets these rising `rows`. Each sees only rows no later than itself.

        `marking` is (N,), and false for rows that are to leave no trail.
        """
        before = np.maximum(np.append(0, rows[:-1]), tracks.first_row[rows])
        order = np.argsort(tracks.time[rows], kind="stable")
        steps = np.column_stack([before, rows])[order]
        marking = np.ones(len(tracks), bool) if marking is None else marking
        return _through_match(self._grid, self._per_speed, tracks.time, tracks.position, steps, marking)


@kernel
def _storey(position: np.ndarray, per_speed: float) -> int:
    return int(np.floor(position[2] * per_speed / _STOREY_S)) if len(position) > 2 else 0


@kernel
def _cell(cells: float) -> np.uint64:
    return np.uint64(int(np.floor(cells)) & (_SIDE - 1))


@kernel
def _mark(grid: np.ndarray, per_speed: float, start: np.ndarray, end: np.ndarray, gap_s: float) -> None:
    scale = per_speed / _CELL_S
    dx, dy = (end[0] - start[0]) * scale, (end[1] - start[1]) * scale
    cells = np.sqrt(dx * dx + dy * dy)
    if gap_s > _LONGEST_STEP_S or cells * _CELL_S > _FASTEST_STEP * gap_s:
        return
    bit = np.uint8(1 << (int(np.floor(np.arctan2(dy, dx) * 4 / np.pi)) & 7))
    storey, parts = _storey(end, per_speed), int(np.ceil(cells))
    for part in range(parts):
        x, y = _cell(end[0] * scale - dx * part / parts), _cell(end[1] * scale - dy * part / parts)
        for near in range(storey - 1, storey + 2):
            grid[near & (len(grid) - 1), x, y] |= bit


@kernel
def _look(grid: np.ndarray, per_speed: float, start: np.ndarray, end: np.ndarray, seen: np.ndarray) -> None:
    course, scale = np.arctan2(end[1] - start[1], end[0] - start[0]), per_speed / _CELL_S
    storey = _storey(end, per_speed) & (len(grid) - 1)
    for way in range(len(_TURNS)):
        bearing = course + _TURNS[way]
        eighth = int(np.floor(bearing * 4 / np.pi - 0.5))
        outwards = 1 << (eighth & 7) | 1 << (eighth + 1 & 7)
        dx, dy = np.cos(bearing), np.sin(bearing)
        for probe in range(1, _NEAR_PROBES + _FAR_PROBES + 1):
            bits = grid[storey, _cell(end[0] * scale + dx * probe), _cell(end[1] * scale + dy * probe)]
            ring, share = (0, 1 / _NEAR_PROBES) if probe <= _NEAR_PROBES else (1, 1 / _FAR_PROBES)
            seen[ring, way] += share * (bits != 0)
            seen[ring + 2, way] += share * (bits & outwards != 0)


@kernel
def _around_each(grid: np.ndarray, per_speed: float, position: np.ndarray) -> np.ndarray:
    seen = np.zeros((len(position), *TRAILS_SHAPE), np.float32)
    for player in range(len(position)):
        _look(grid, per_speed, position[player, -2], position[player, -1], seen[player])
    return seen


@kernel
def _through_match(
    grid: np.ndarray, per_speed: float, time: np.ndarray, position: np.ndarray, steps: np.ndarray, marking: np.ndarray
) -> np.ndarray:
    """`steps` is (M, 2) rows from and to, in order of time."""
    seen, taken = np.zeros((len(time), *TRAILS_SHAPE), np.float32), 0
    for step in range(len(steps)):
        row = steps[step, 1]
        while taken < len(steps) and time[steps[taken, 1]] <= time[row]:
            start, end = steps[taken, 0], steps[taken, 1]
            if marking[end]:
                _mark(grid, per_speed, position[start], position[end], time[end] - time[start])
            taken += 1
        _look(grid, per_speed, position[steps[step, 0]], position[row], seen[row])
    return seen
