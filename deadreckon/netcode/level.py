"""A level's walls, seen from above: how far a player can go each way, and where one that runs into them ends up."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from deadreckon.errors import InputError
from deadreckon.jit import kernel
from deadreckon.netcode.floors import Floors

MAX_WALLS = 200_000
BEARINGS = 64
"""`clearances` looks along the x axis first, and then counter-clockwise in this many equal steps."""

_GROUP = 16
_SLIDES = 3
_GAP = 1e-3
"""The share of a move by which it stops short of a wall, so that rounding never puts it on the far side."""
_TURNS = 2 * np.pi * np.arange(BEARINGS) / BEARINGS + 1e-6  # Never exactly along an axis, so never 0 ÷ 0.
_RAYS = np.array([np.cos(_TURNS), np.sin(_TURNS), 1 / np.cos(_TURNS), 1 / np.sin(_TURNS)], dtype=np.float32)


class Level:
    """(K, 5) `walls`: x1, y1, x2, y2 and a top. Each stops whoever is on its right-hand side and below its top.

    A player is a box of half-width `body_radius`, square to the axes. `floor_edges` are as `Floors` takes them.
    """

    def __init__(self, walls: np.ndarray, body_radius: float = 0.0, floor_edges: np.ndarray | None = None) -> None:
        self._floor_edges = floor_edges
        walls = walls[(walls[:, :2] != walls[:, 2:4]).any(axis=1)]
        self.body_radius = float(body_radius)
        # Neighbours are packed into groups, so that a query passes over most of the level by the groups' bounds.
        x, y = (walls[:, :2] + walls[:, 2:4]).T
        strip = np.argsort(np.argsort(x)) // (_GROUP * max(round(np.sqrt(len(walls) / _GROUP)), 1))
        self.walls = np.ascontiguousarray(walls[np.lexsort((y, strip))], dtype=float)
        starts, ends = np.arange(0, len(walls), _GROUP), (self.walls[:, :2], self.walls[:, 2:4])
        low, high = np.minimum.reduceat(np.minimum(*ends), starts), np.maximum.reduceat(np.maximum(*ends), starts)
        self._bounds = np.hstack([low, high])

    @classmethod
    def of_segments(cls, segments: ArrayLike, swap_axes: bool = False) -> Self:
        """From (K, 4) rows of x1, y1, x2 and y2, which stop a player from both sides and at any height."""
        try:
            ends = np.asarray(segments, dtype=float)
        except (TypeError, ValueError, OverflowError):
            ends = np.array(np.nan)
        if ends.shape == (0,):
            ends = ends.reshape(0, 4)
        if ends.ndim != 2 or ends.shape[1] != 4 or not (np.abs(ends) < 1e15).all():
            raise InputError("a level must be a file, or (K, 4) finite numbers: x1, y1, x2 and y2 for each wall")
        if len(ends) > MAX_WALLS:
            raise InputError(f"the level's {len(ends):,} walls are over the limit of {MAX_WALLS:,}")
        ends = ends[:, ::-1] if swap_axes else ends
        both_ways = np.vstack([ends, np.roll(ends, 2, axis=1)])
        return cls(np.column_stack([both_ways, np.full(len(both_ways), np.inf)]))

    @cached_property
    def floors(self) -> Floors | None:
        return None if self._floor_edges is None else Floors(self._floor_edges, self.body_radius)

    def clearances(self, position: np.ndarray, body_radius: float, reach: float) -> np.ndarray:
        """(B, BEARINGS) how far a box at each of (B, D) positions can move on each bearing, up to `reach`."""
        return _clearances(self.walls, self._bounds, np.ascontiguousarray(position), float(body_radius), float(reach))

    def slide(self, start: np.ndarray, wish: np.ndarray) -> np.ndarray:
        """(B, D) where each player gets to on the way from `start` to `wish`, sliding along the walls that it meets.

        No wall lies on the straight line from `start` to there.
        """
        return _slide(self.walls, self._bounds, np.ascontiguousarray(start), wish.copy(), self.body_radius)


@kernel
def _gather(
    walls: np.ndarray, bounds: np.ndarray, x: float, y: float, z: float, reach: float, found: np.ndarray
) -> int:
    """List in `found` the walls within `reach` that face the point and rise above it, and count them."""
    count = 0
    for group in range(len(bounds)):
        away_x = max(bounds[group, 0] - x, x - bounds[group, 2])
        if max(away_x, bounds[group, 1] - y, y - bounds[group, 3]) > reach:
            continue
        for wall in range(np.uint64(group * _GROUP), np.uint64(min((group + 1) * _GROUP, len(walls)))):
            x1, y1, x2, y2 = walls[wall, 0] - x, walls[wall, 1] - y, walls[wall, 2] - x, walls[wall, 3] - y
            near = (abs(x1 + x2) - abs(x1 - x2) <= 2 * reach) & (abs(y1 + y2) - abs(y1 - y2) <= 2 * reach)
            found[np.uint64(count)] = wall
            count += near & (x1 * y2 <= y1 * x2) & (z < walls[wall, 4])
    return count


@kernel
def _height(position: np.ndarray, row: int) -> float:
    """With no height known, only walls that have no top are sure to stop a player."""
    return position[row, 2] if position.shape[1] > 2 else 1e300


@kernel
def _grown(walls: np.ndarray, wall: int, x: float, y: float, radius: float) -> tuple[float, ...]:
    """The wall grown by a box, about (x, y): its spans along x and y, its unit normal and its span along that."""
    x1, y1, x2, y2 = walls[wall, 0] - x, walls[wall, 1] - y, walls[wall, 2] - x, walls[wall, 3] - y
    length = np.sqrt((x2 - x1) ** 2 + (y2 - y1) ** 2)
    into_x, into_y = (y1 - y2) / length, (x2 - x1) / length
    away, thickness = x1 * into_x + y1 * into_y, radius * (abs(into_x) + abs(into_y))
    left, right, bottom, top = min(x1, x2) - radius, max(x1, x2) + radius, min(y1, y2) - radius, max(y1, y2) + radius
    return left, right, bottom, top, into_x, into_y, away - thickness, away + thickness


@kernel
def _crossing(low: Any, high: Any, per_speed: Any) -> tuple[Any, Any]:
    """When a point that starts at 0 enters and leaves a span."""
    return min(low * per_speed, high * per_speed), max(low * per_speed, high * per_speed)


@kernel
def _clearances(walls: np.ndarray, bounds: np.ndarray, position: np.ndarray, radius: float, reach: float) -> np.ndarray:
    f = np.float32  # Sixteen bearings then fit in one vector register.
    clear, found = (
        np.full((len(position), BEARINGS), reach, dtype=np.float32),
        np.empty(len(walls) + 1, dtype=np.uint64),
    )
    radius = max(0.99 * radius, 1e-5 * reach)  # A player who touches a wall can still move along it.
    rays = BEARINGS // 4
    for row in range(len(position)):
        x, y, distances = position[row, 0], position[row, 1], clear[row]
        for wall in found[: _gather(walls, bounds, x, y, _height(position, row), reach, found)]:
            left, right, bottom, top, into_x, into_y, near, far = _grown(walls, wall, x, y, radius)
            # Most walls lie in one or two quadrants. Unsigned rays cannot wrap around, which lets the loop vectorise.
            for quadrant in range(4):
                if (right if quadrant % 3 == 0 else -left) <= 0 or (top if quadrant < 2 else -bottom) <= 0:
                    continue
                for ray in range(np.uint64(quadrant * rays), np.uint64((quadrant + 1) * rays)):
                    closing = _RAYS[0, ray] * f(into_x) + _RAYS[1, ray] * f(into_y)
                    enter_x, leave_x = _crossing(f(left), f(right), _RAYS[2, ray])
                    enter_y, leave_y = _crossing(f(bottom), f(top), _RAYS[3, ray])
                    enter_face, leave_face = _crossing(f(near), f(far), f(1) / closing)
                    enter, leave = max(enter_x, enter_y, enter_face), min(leave_x, leave_y, leave_face)
                    meets = (enter <= leave) & (leave > 0) & ((enter > 0) | (closing > 0))
                    distances[ray] = min(distances[ray], max(enter, f(0)) if meets else f(reach))
    return clear


@kernel
def _first_contact(
    walls: np.ndarray, nearby: np.ndarray, start: complex, move: complex, radius: float
) -> tuple[float, complex]:
    """The share of `move` that a box can make, and the normal of the face that stops it."""
    share, normal = 1.0, 0j
    per_x, per_y = 1 / (move.real + 1e-200), 1 / (move.imag + 1e-200)
    for wall in nearby:
        left, right, bottom, top, into_x, into_y, near, far = _grown(walls, wall, start.real, start.imag, radius)
        closing = move.real * into_x + move.imag * into_y
        enter_x, leave_x = _crossing(left, right, per_x)
        enter_y, leave_y = _crossing(bottom, top, per_y)
        enter_face, leave_face = _crossing(near, far, 1 / (closing + 1e-200))
        enter, leave = max(enter_x, enter_y, enter_face), min(leave_x, leave_y, leave_face)
        # One that already touches the wall may leave it or move along it, but go no deeper.
        if enter <= leave and leave > 0 and (enter > 0 or closing > 1e-9 * abs(move)) and max(enter, 0) < share:
            share = max(enter, 0)
            normal = complex(into_x, into_y) if enter <= 0 or enter == enter_face else 1 if enter == enter_x else 1j
    return share, normal


@kernel
def _slide(walls: np.ndarray, bounds: np.ndarray, start: np.ndarray, wish: np.ndarray, radius: float) -> np.ndarray:
    found = np.empty(len(walls) + 1, dtype=np.uint64)
    for row in range(len(start)):
        origin = complex(start[row, 0], start[row, 1])
        place, move = origin, complex(wish[row, 0], wish[row, 1]) - origin
        length = abs(move)
        nearby = found[: _gather(walls, bounds, origin.real, origin.imag, _height(start, row), length + radius, found)]
        hair = 1e-7 * length  # Closes the joints between walls to a point.
        for attempt in range(_SLIDES):
            share, normal = _first_contact(walls, nearby, place, move, max(0.99 * radius, 2 * hair))
            if share == 1 and attempt == 0:
                break
            made = 1.0 if share == 1 else max(share - _GAP, 0)
            # A slide that would round a corner is not taken: on the screen, it would pass through that corner.
            if _first_contact(walls, nearby, origin, place + made * move - origin, hair)[0] == 1:
                place += made * move
            wish[row, 0], wish[row, 1] = place.real, place.imag
            if share == 1:
                break
            move *= 1 - made
            move -= normal * (move * normal.conjugate()).real
    return wish
