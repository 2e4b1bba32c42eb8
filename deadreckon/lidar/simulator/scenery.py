"""What stands on a plot, by its use and the kind of road."""

import numpy as np

from deadreckon.lidar.simulator import props
from deadreckon.lidar.simulator.road import LEFT
from deadreckon.lidar.simulator.shapes import USUAL_SIZE_M
from deadreckon.lidar.simulator.site import Site

_BACKGROUND_M = 75


def furnish(site: Site) -> None:
    if site.plot.use == "street":
        _street(site)
    else:
        {"town": _kerbside, "country": _roadside, "highway": _highway_side}[site.land.road.scene](site)
        _BY_USE[site.plot.use](site)


def _scattered(site: Site, per_100m2: float, near_m: float, far_m: float) -> tuple[np.ndarray, np.ndarray]:
    """Random places between those distances behind the pavement."""
    plot, rng = site.plot, site.rng
    count = rng.poisson(per_100m2 * (plot.end_m - plot.start_m) * (far_m - near_m) / 100)
    return rng.uniform(plot.start_m, plot.end_m, count), site.pavement_m + rng.uniform(near_m, far_m, count)


def _row(site: Site, spacing_m: float, taken: float = 1.0, margin_m: float = 0.0) -> np.ndarray:
    along = np.arange(
        site.plot.start_m + margin_m + site.rng.uniform(0, spacing_m), site.plot.end_m - margin_m, spacing_m
    )
    along = along + site.rng.normal(0, 0.04 * spacing_m, len(along))
    return along[site.rng.random(len(along)) < taken]


def _buildings(site: Site, back: float, length_m: tuple, gap_m: tuple, storeys: tuple, askew: float = 0.0) -> None:
    rng, at = site.rng, float(site.plot.start_m)
    while (room := site.plot.end_m - at) > 6:
        length = min(rng.uniform(*length_m), room)
        front = site.pavement_m + back * rng.uniform(0.8, 1.4) + rng.uniform(0, 0.5)
        floors = int(rng.integers(*storeys))
        props.building(site, at + length / 2, front, length, rng.uniform(8, 14), floors, rng.normal(0, askew))
        at += length + rng.uniform(*gap_m)


def _background(site: Site, near_m: float) -> None:
    if site.rng.random() < (0.85 if site.land.road.scene == "town" else 0.15):
        _buildings(site, site.rng.uniform(near_m, near_m + 20), (9, 28), (3, 18), (1, 5), askew=0.4)
    props.trees(site, *_scattered(site, site.rng.uniform(0.05, 0.35), near_m, _BACKGROUND_M))
    props.bushes(site, *_scattered(site, 0.15, near_m, _BACKGROUND_M), largest_m=5)


def _kerbside(site: Site) -> None:
    rng, road = site.rng, site.land.road
    if road.parking[site.plot.side]:
        along = _row(site, 5.9, rng.uniform(0.1, 1), margin_m=1.5)
        props.parked(site, along[np.abs(road.sample(road.curvature, along)) < 0.02], rng.uniform(-1.05, -0.6))
    props.poles(site, _row(site, rng.uniform(22, 45)), rng.uniform(0.4, site.pavement_m), rng.uniform(4, 9), 0.17)
    props.signs(site, _row(site, 30, 0.5), 0.5, rng.uniform(0.5, 0.8))
    props.clutter(site, *_scattered(site, 3, -0.4, 1))
    if rng.random() < 0.3:
        along = _row(site, rng.uniform(7, 16), 0.85)
        props.trees(site, along, np.full(len(along), rng.uniform(0.6, site.pavement_m + 1)), lowest_branch_m=2.3)
    if rng.random() < 0.12:
        props.poles(site, _row(site, rng.uniform(1.5, 3)), 0.3, 1.1, 0.1)
    along, back = _scattered(site, 1, -0.5, 0.2)
    site.put("person", along, back, USUAL_SIZE_M["person"], turn=rng.uniform(0, 6.3, len(along)))


def _roadside(site: Site) -> None:
    rng = site.rng
    props.poles(site, _row(site, 40), 0.6, 1.2, 0.12)
    props.signs(site, _row(site, 50, 0.25), 1.3, rng.uniform(0.6, 1.3))
    props.bushes(site, *_scattered(site, rng.uniform(0, 8), 0.7, 5), largest_m=1.1)
    if rng.random() < 0.2:
        props.guard_rail(site, 0.4)
    if rng.random() < 0.3:
        along = _row(site, rng.uniform(8, 20), 0.8)
        props.trees(site, along, rng.normal(3.5, 0.4, len(along)), lowest_branch_m=2)


def _highway_side(site: Site) -> None:
    rng, road = site.rng, site.land.road
    props.poles(site, _row(site, 45), 0.8, 1.2, 0.12)
    props.signs(site, _row(site, 50, 0.2), 3, rng.uniform(1, 3))
    props.bushes(site, *_scattered(site, rng.uniform(0, 4), 1.5, 8))
    if rng.random() < 0.7:
        props.guard_rail(site, 0.3)
    if site.plot.side == LEFT:
        middle = road.crown_m - road.edge_m[LEFT]
        for offset in (-1, 1):
            props.guard_rail(site, middle + offset * (road.median_m / 2 - 0.7))
        if rng.random() < 0.4:
            along = _row(site, 2.5, 0.6)
            props.bushes(site, along, np.full(len(along), middle - 0.6), largest_m=1.8)
        if rng.random() < 0.04:
            props.overbridge(site, site.plot.start_m + 10)


def _street(site: Site) -> None:
    props.signs(site, np.array([site.plot.end_m + 0.5]), 1.0, 0.7)
    for back in site.rng.uniform(8, 50, site.rng.integers(4)):
        props.parked(site, np.array([site.plot.start_m + 1.2]), back, np.pi / 2)


def _terrace(site: Site) -> None:
    front_garden_m = site.rng.choice([0.2, 2, 4, 6])
    _buildings(site, front_garden_m, (8, 22), (-0.2, 1), (2, 6))
    if front_garden_m > 1:
        _gardens(site, front_garden_m / 2)
    _background(site, 22)


def _houses(site: Site) -> None:
    _buildings(site, site.rng.uniform(3, 9), (8, 15), (3, 9), (1, 4), askew=0.08)
    _gardens(site, 5)
    props.trees(site, *_scattered(site, 0.9, 1.5, 22))
    props.clutter(site, *_scattered(site, 0.6, 1, 12), largest_m=2.2)
    _background(site, 22)


def _gardens(site: Site, depth_m: float) -> None:
    rng, at = site.rng, float(site.plot.start_m)
    while at < site.plot.end_m - 4:
        end = min(at + rng.uniform(7, 20), site.plot.end_m)
        if rng.random() < 0.8:
            props.boundary(site, at, end, site.pavement_m + 0.1)
        if depth_m > 4 and rng.random() < 0.4:
            props.parked(site, np.array([end + 1.2]), site.pavement_m + rng.uniform(2.6, 5), np.pi / 2)
        at = end + rng.uniform(2.5, 4)
    props.bushes(site, *_scattered(site, rng.uniform(3, 16), -0.3, depth_m))


def _park(site: Site) -> None:
    rng = site.rng
    props.trees(site, *_scattered(site, rng.uniform(0.3, 1.6), 2.5, 30))
    props.bushes(site, *_scattered(site, rng.uniform(0.5, 3), 1, 25))
    if rng.random() < 0.35:
        props.boundary(site, site.plot.start_m, site.plot.end_m, site.pavement_m + rng.uniform(0.3, 8))
    _background(site, 25)


def _car_park(site: Site) -> None:
    for back in site.rng.uniform(3.5, 6) + np.array([0, 11, 16.5]):
        props.parked(site, _row(site, 2.7, site.rng.uniform(0.15, 0.8)), site.pavement_m + back, np.pi / 2)
    props.poles(site, _row(site, 18), site.pavement_m + 9, 7, 0.18)
    props.bushes(site, *_scattered(site, site.rng.uniform(0, 25), 0, 0.6), largest_m=1.5)
    _background(site, 26)


def _sheds(site: Site) -> None:
    rng = site.rng
    _buildings(site, rng.uniform(9, 22), (15, 45), (5, 15), (1, 3), askew=0.1)
    props.clutter(site, *_scattered(site, 0.7, 3, 16), largest_m=3)
    along, back = _scattered(site, 0.15, 6, 12)
    site.put("truck", along, back, USUAL_SIZE_M["truck"], turn=rng.normal(0, 0.3, len(along)))
    if rng.random() < 0.6:
        props.boundary(site, site.plot.start_m, site.plot.end_m, site.pavement_m + rng.uniform(0.5, 3))
    _background(site, 35)


def _wood(site: Site) -> None:
    edge = site.rng.uniform(1.5, 9 if site.land.road.scene == "highway" else 5)
    props.bushes(site, *_scattered(site, site.rng.uniform(4, 15), edge - 1.5, edge + 5), largest_m=4.5)
    props.trees(site, *_scattered(site, site.rng.uniform(1.2, 3), edge + 0.5, edge + 15))
    props.trees(site, *_scattered(site, 0.9, edge + 15, 60))
    props.bushes(site, *_scattered(site, 0.8, edge + 5, 45), largest_m=5)


def _field(site: Site) -> None:
    rng = site.rng
    props.bushes(site, *_scattered(site, rng.uniform(0, 0.4), 2, 30))
    props.trees(site, *_scattered(site, 0.05, 4, 40))
    if rng.random() < 0.25:
        props.boundary(site, site.plot.start_m, site.plot.end_m, site.pavement_m + rng.uniform(3, 12))
    _background(site, 35)


_BY_USE = {
    "terrace": _terrace,
    "houses": _houses,
    "park": _park,
    "car_park": _car_park,
    "sheds": _sheds,
    "wood": _wood,
    "field": _field,
}
