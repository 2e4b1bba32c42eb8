"""The things that stand beside a road, each put together from unit shapes."""

import numpy as np

from deadreckon.lidar.simulator.materials import Material
from deadreckon.lidar.simulator.shapes import USUAL_SIZE_M
from deadreckon.lidar.simulator.site import Site


def _leaf_m(back: np.ndarray) -> np.ndarray:
    """Foliage far from the road is only ever seen coarsely, so it has fewer and larger leaves."""
    return 0.3 + 0.025 * np.abs(back)


def trees(site: Site, along: np.ndarray, back: np.ndarray, lowest_branch_m: float = 1.0) -> None:
    rng, count = site.rng, len(along)
    width = rng.uniform(2.5, 8, count)
    height = width * rng.uniform(0.8, 1.7, count)
    overhangs_road = width / 2 > back
    stem = np.where(overhangs_road, 2.3, lowest_branch_m) + rng.uniform(0, 2, count)
    girth = width * rng.uniform(0.04, 0.09, count)
    site.put("column", along, back, (girth, girth, stem + height / 2), Material.TRUNK, (0, 0, -0.3))
    site.put("foliage", along, back, (width, width, height), shift=(0, 0, stem), leaf_m=0.25 + _leaf_m(back))


def bushes(site: Site, along: np.ndarray, back: np.ndarray, largest_m: float = 3.5) -> None:
    rng, count = site.rng, len(along)
    size = rng.uniform(0.7, largest_m, count) * rng.uniform(0.7, 1.2, (3, count))
    back = back + size[1] / 2
    site.put("foliage", along, back, tuple(size), shift=(0, 0, -0.15 * size[2]), leaf_m=0.7 * _leaf_m(back))
    dense = rng.random(count) < 0.6
    site.put("ball", along[dense], back[dense], tuple(0.7 * size[:, dense]), Material.HEDGE, (0, 0, -0.1))


def boundary(site: Site, start_m: float, end_m: float, back: float) -> None:
    """A hedge, a wall or a fence."""
    rng = site.rng
    along = np.arange(start_m + 1, end_m - 1, 2.0)
    kind, height = rng.choice(["hedge", "wall", "pickets", "wire"], p=[0.5, 0.22, 0.18, 0.1]), rng.uniform(0.7, 2.1)
    if kind == "hedge":
        width, tops = rng.uniform(0.6, 1.2, len(along)), height + rng.normal(0.3, 0.1, len(along))
        site.put("box", along, back + 0.5, (2.05, width, tops), Material.HEDGE, (0, 0, -0.2))
        site.put("foliage", along, back + 0.5, (2.8, width + 0.5, tops + 0.2), leaf_m=0.3)
        return
    post_m = 0.3 if kind == "wall" else 0.08
    site.put("box", along, back, (post_m, post_m, height + 0.3), Material.FENCE, (1, 0, -0.2))
    if kind == "wall":
        site.put("box", along, back, (2.05, 0.2, height), Material.FENCE, (0, 0, -0.2), sloping=True)
    elif kind == "pickets":
        site.put("box", along, back, (2.05, 0.2, 0.5), Material.FENCE, (0, 0, -0.2), sloping=True)
        site.put("box", along[:, None], back, (0.12, 0.03, height), Material.FENCE, (np.arange(-1, 1, 0.25), 0, 0))
    else:
        wires = (0, 0, np.linspace(0.15, height, 6))
        site.put("box", along[:, None], back, (2.05, 0.02, 0.035), Material.WIRE_FENCE, wires, sloping=True)


def guard_rail(site: Site, back: float) -> None:
    along = np.arange(site.plot.start_m + 1.0, site.plot.end_m + 1, 2)
    site.put("box", along, back, (2.05, 0.08, 0.31), Material.FENCE, (0, 0, 0.44), sloping=True)
    site.put("box", along[::2], back, (0.07, 0.1, 0.9), Material.FENCE, (0, 0.1, -0.2))


def poles(site: Site, along: np.ndarray, back: float, height_m: float, width_m: float) -> None:
    site.put("column", along, back, (width_m, width_m, height_m), Material.POLE, (0, 0, -0.2))


def signs(site: Site, along: np.ndarray, back: float, size_m: float) -> None:
    height = site.rng.uniform(1.5, 2.4)
    poles(site, along, back, height + size_m, 0.1 * size_m)
    site.put("box", along, back, (0.04, size_m, size_m), Material.SIGN, (-0.06, 0, height))


def clutter(site: Site, along: np.ndarray, back: np.ndarray, largest_m: float = 1.3) -> None:
    """Bins, cabinets, crates and the like."""
    size = site.rng.uniform(0.35, largest_m, (3, len(along)))
    site.put("box", along, back, tuple(size), Material.CLUTTER, (0, 0, -0.05), site.rng.normal(0, 0.4, len(along)))


def parked(site: Site, along: np.ndarray, back: float, turn: float = 0) -> None:
    rng = site.rng
    kinds = rng.choice(["saloon", "estate", "van"], len(along), p=[0.35, 0.53, 0.12])
    for kind in np.unique(kinds):
        at = along[kinds == kind]
        size = np.array(USUAL_SIZE_M[kind])[:, None] * rng.uniform(0.9, 1.07, (3, len(at)))
        turns = turn + rng.normal(0, 0.04, len(at)) + np.pi * rng.integers(2, size=len(at))
        site.put(kind, at, back + rng.normal(0, 0.1, len(at)), tuple(size), turn=turns, sloping=True)


def building(site: Site, along: float, back: float, length: float, depth: float, storeys: int, turn: float = 0) -> None:
    """Its front is piers and bands of wall before recessed windows, and may carry a porch, a bay or balconies."""
    if not site.is_clear(along, back, length, depth):
        return
    rng = site.rng
    storey_m, recess = rng.uniform(2.7, 3.3), rng.uniform(0.1, 0.3)
    height = storeys * storey_m + 0.8

    def block(size: tuple, shift: tuple, material: int = Material.WALL, shape: str = "box") -> None:
        site.put(shape, along, back, size, material, shift, turn)

    block((length, depth - recess, height + 3), (0, (depth + recess) / 2, -3))
    block((length, 2 * recess, 4), (0, recess, -3))
    bays = max(int(length / rng.uniform(2.2, 4)), 1)
    pier = length / bays * rng.uniform(0.35, 0.7)
    piers = np.linspace(pier - length, length - pier, bays + 1) / 2
    block((pier, 2 * recess, height), (piers, recess + 0.01, 0))
    block((length, 2 * recess, storey_m - 1.4), (0, recess, 2.4 + storey_m * np.arange(storeys)))
    block((length - 0.1, 0.02, height - 1), (0, recess - 0.02, 0), Material.WINDOW)
    if storeys < 4:
        block((length + 0.8, depth + 1, rng.uniform(1, 4)), (0, depth / 2, height), shape="roof")
    room = back - site.pavement_m
    for _ in range(rng.integers(4)):
        out, spot = rng.uniform(0.15, np.clip(room, 0.3, 2.5)), rng.uniform(-0.4, 0.4) * length
        if rng.random() < 0.6:
            block((rng.uniform(0.3, 4), 2 * out, 1 + rng.uniform(0.4, height)), (spot, 0, -1))
        else:
            block((rng.uniform(2, 4), 2.4, 1.1), (spot, 0, storey_m * np.arange(1, storeys + 1)))


def overbridge(site: Site, along: float) -> None:
    span = site.land.road.edge_m.sum()
    width = site.rng.uniform(6, 14)
    site.put("box", along, -span / 2, (width, span + 30, 1.6), Material.CONCRETE, (0, 0, 5))
    ends = np.array([-1, 1]) * (span / 2 + 7)
    site.put("box", along, -span / 2, (width, 8, 10), Material.CONCRETE, (0, ends, -5))
