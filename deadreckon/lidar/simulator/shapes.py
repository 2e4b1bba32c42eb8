"""Triangle meshes, and the unit shapes that objects are scaled from.

A unit shape spans -0.5 to 0.5 in x (forward) and y, and 0 to 1 in z.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deadreckon.lidar.simulator.materials import Material

Triple = tuple[float, float, float]


class Mesh(NamedTuple):
    triangles: np.ndarray
    """(T, 3 corners, 3) metres."""
    materials: np.ndarray
    """(T,)"""


def merge(meshes: Iterable[Mesh]) -> Mesh:
    return Mesh(*map(np.concatenate, zip(*meshes, strict=True)))


def sheet(grid: np.ndarray, materials: np.ndarray | int) -> Mesh:
    """The surface through an (A, B, 3) grid, with a material for each of its (A - 1, B - 1) cells."""
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
    return Mesh(triangles, np.broadcast_to(materials, a.shape[:2]).repeat(2).astype(np.uint8))


def _loft(outline: np.ndarray, levels: Sequence[tuple[float, float, float, float]], material: int) -> Mesh:
    """The (K, 2) `outline` drawn through levels of (z, length, width, forward shift)."""
    x, y = np.vstack([outline, outline[:1]]).T
    rings = [np.column_stack([x * length + shift, y * width, np.full(len(x), z)]) for z, length, width, shift in levels]
    return sheet(np.array(rings), material)


def _circle(sides: int) -> np.ndarray:
    angle = np.arange(sides) * 2 * np.pi / sides
    return np.column_stack([np.cos(angle), np.sin(angle)]) / 2


def _part(shape: Mesh, size: Triple, at: Triple, material: int) -> Mesh:
    return Mesh(shape.triangles * size + at, np.full_like(shape.materials, material))


_SQUARE = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2
_QUARTER = np.array([[0.5, 0.22], [0.47, 0.41], [0.38, 0.5]])
_HALF = np.vstack([_QUARTER, _QUARTER[::-1] * [-1, 1]])
_ROUNDED = np.vstack([_HALF, -_HALF])

_corners = np.array([[[x, y, z] for x, y in _SQUARE] for z in (0, 1)])
_BOX = merge([_loft(_SQUARE, [(0, 1, 1, 0), (1, 1, 1, 0)], 0), *(sheet(c[[[0, 1], [3, 2]],], 0) for c in _corners)])
_BALL = _loft(_circle(7), [(0, 0.5, 0.5, 0), (0.3, 1, 1, 0), (0.75, 0.85, 0.85, 0), (1, 0, 0, 0)], 0)
_COLUMN = _loft(_circle(7), [(0, 1, 1, 0), (1, 0.8, 0.8, 0)], 0)
_disc = _loft(_circle(8), [(0, 0, 0, 0), (0, 1, 1, 0), (1, 1, 1, 0), (1, 0, 0, 0)], 0)
_WHEEL = Mesh(_disc.triangles[..., [0, 2, 1]] + [0, -0.5, 0.5], _disc.materials)


def _wheels(axles: Sequence[float], size: Triple, material: int) -> list[Mesh]:
    return [_part(_WHEEL, size, (x, y * (0.5 - size[1] / 2), 0), material) for x in axles for y in (-1, 1)]


def _car(waist: float, cabin: tuple[float, float], roof: tuple[float, float], glass: int) -> Mesh:
    """`cabin` and `roof` are each a length and a forward shift."""
    sill, eaves = (waist + 0.05, cabin[0], 0.92, cabin[1]), (0.94, roof[0], 0.76, roof[1])
    body = [(0.14, 0, 0, 0), (0.14, 0.94, 0.95, 0), (0.36, 1, 1, 0), (waist - 0.05, 0.95, 0.98, -0.015), sill]
    top = [eaves, (1, roof[0] * 0.75, 0.55, roof[1]), (1, 0, 0, roof[1])]
    shell = [(body, Material.CAR), ([sill, eaves], glass), (top, Material.CAR)]
    wheels = _wheels((-0.3, 0.31), (0.15, 0.13, 0.42), Material.TYRE)
    return merge([*(_loft(_ROUNDED, levels, material) for levels, material in shell), *wheels])


def _figure(material: int, hips: float) -> list[Mesh]:
    legs = [_part(_COLUMN, (0.4, 0.35, hips + 0.05), (x, x, 0), material) for x in (-0.2, 0.2)]
    torso = _part(_BALL, (0.65, 1, 0.9 - hips), (0, 0, hips), material)
    return [*legs, torso, _part(_BALL, (0.45, 0.35, 0.15), (0, 0, 0.85), material)]


SHAPES = {
    "box": _BOX,
    "ball": _BALL,
    "column": _COLUMN,
    "roof": _loft(_SQUARE, [(0, 0, 0, 0), (0, 1, 1, 0), (1, 0.9, 0, 0)], 0),
    "saloon": _car(0.6, (0.68, -0.05), (0.38, -0.07), Material.CAR_GLASS),
    "estate": _car(0.58, (0.74, -0.11), (0.55, -0.15), Material.CAR_GLASS),
    "van": _car(0.52, (0.86, -0.06), (0.75, -0.11), Material.CAR),
    "truck": merge(
        [
            _part(_BOX, (0.8, 1, 0.7), (-0.1, 0, 0.3), Material.TRUCK),
            _part(_BOX, (0.17, 0.95, 0.7), (0.415, 0, 0.12), Material.TRUCK),
            _part(_BOX, (0.95, 0.5, 0.17), (0, 0, 0.14), Material.TRUCK),
            *_wheels((-0.34, -0.22, 0.38), (0.1, 0.2, 0.28), Material.TRUCK),
        ]
    ),
    "person": merge(_figure(Material.PERSON, 0.47)),
    "cyclist": merge(
        [
            _part(merge(_figure(Material.CYCLIST, 0.35)), (0.4, 1, 0.8), (0, 0, 0.2), Material.CYCLIST),
            *(_part(_WHEEL, (0.38, 0.08, 0.38), (x, 0, 0), Material.CYCLIST) for x in (-0.31, 0.31)),
        ]
    ),
}
USUAL_SIZE_M = {
    "saloon": (4.5, 1.78, 1.44),
    "estate": (4.2, 1.76, 1.53),
    "van": (5.2, 1.95, 2.2),
    "truck": (11.0, 2.45, 3.6),
    "person": (0.5, 0.55, 1.72),
    "cyclist": (1.75, 0.55, 1.75),
}
