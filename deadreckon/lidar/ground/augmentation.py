"""Training examples: a levelled wedge of a scan, changed in the ways that one place or sensor differs from another."""

import numpy as np
from scipy.spatial.transform import Rotation

from deadreckon.lidar.ground.labels import GROUND_CLASSES, OUTLIER, TERRAIN
from deadreckon.lidar.ground.plane import level_from_sensor, levelled

Labelled = tuple[np.ndarray, np.ndarray]
"""(N, 3) float32 points and their (N,) SemanticKITTI classes."""
_USUAL_LEVELLING = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1.7]], np.float32)
_FEWEST_POINTS = 200
_CAR = 10


def training_example(points: np.ndarray, classes: np.ndarray, wedge_deg: float, rng: np.random.Generator) -> Labelled:
    """From finite points in the sensor's frame."""
    if rng.random() < 0.08:  # Some scans have no ground, and whatever plane is then found must not be trusted.
        points, classes = _keep(points, classes, ~np.isin(classes, GROUND_CLASSES))
    levelling = level_from_sensor(points)
    from_wedge_deg = (np.degrees(np.arctan2(points[:, 1], points[:, 0])) - rng.uniform(0, 360)) % 360
    thinned = rng.random(len(points)) < rng.uniform(0.3, 1.1)
    points, classes = _keep(points, classes, thinned & (from_wedge_deg <= wedge_deg))

    lasers = np.degrees(np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1]))) // 0.4
    points = levelled(points, _USUAL_LEVELLING if levelling is None else levelling).astype(float)
    points[:, 2] += rng.normal(0, rng.uniform(0, 0.02), 64)[lasers.astype(int) % 64]
    if rng.random() < 0.5:
        points[:, 2] += (classes == TERRAIN) * rng.exponential(rng.uniform(0, 0.06), len(points))  # Long grass.
    for chance, add in ((0.3, _add_reflection), (0.3, _add_own_vehicle)):
        if rng.random() < chance:
            points, classes = add(points, classes, rng)
    points[:, 2] += _relief_m(points[:, :2], rng)

    stretch = rng.uniform(0.85, 1.2, 3) * (1, rng.choice([-1, 1]), 1)
    turn = Rotation.from_euler("zyx", [rng.uniform(0, 360), *rng.normal(0, 0.8, 2)], degrees=True)
    points = turn.apply(points * stretch) + rng.normal(0, (0.2, 0.2, 0.07))
    return (points + rng.normal(0, rng.uniform(0, 0.015), points.shape)).astype(np.float32), classes


def _keep(points: np.ndarray, classes: np.ndarray, wanted: np.ndarray) -> Labelled:
    return (points[wanted], classes[wanted]) if wanted.sum() >= _FEWEST_POINTS else (points, classes)


def _relief_m(xy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rolling ground, and at times a bank that starts some way from the sensor."""
    wave_numbers = rng.normal(0, 0.25, (2, 3))
    amplitudes_m = rng.normal(0, rng.uniform(0, 0.03), 3) / (np.linalg.norm(wave_numbers, axis=0) + 0.05)
    phases = rng.uniform(0, 2 * np.pi, 3)
    relief_m = (np.sin(xy @ wave_numbers + phases) - np.sin(phases)) @ amplitudes_m
    if rng.random() < 0.35:
        toward = xy[rng.integers(len(xy))]
        beyond_m = xy @ toward / (np.linalg.norm(toward) + 1e-6) - rng.uniform(3, 15)
        rise_m = rng.uniform(-0.8, 1.5)
        relief_m += rise_m * np.clip(beyond_m / (abs(rise_m) * rng.uniform(1.5, 6) + 0.05), 0, 1)
    return relief_m


def _add_reflection(points: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> Labelled:
    """Part of a nearby object, mirrored under the road."""
    near = points[(abs(points[:, 2] - 1.3) < 1) & (np.hypot(points[:, 0], points[:, 1]) < 20)]
    if not len(near):
        return points, classes
    part = near[np.linalg.norm(near - near[rng.integers(len(near))], axis=1) < rng.uniform(0.2, 1.5)]
    return _with(points, classes, part[:: rng.integers(1, 6)] * (1, 1, -rng.uniform(1, 2)), OUTLIER)


def _add_own_vehicle(points: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> Labelled:
    """A patch of roof or bonnet, which many drivers leave in the scan."""
    centre = rng.uniform((-1.5, -1.5, 0.6), (1.5, 1.5, 1.7))
    return _with(points, classes, centre + rng.uniform(-1, 1, (rng.integers(10, 300), 3)) * (0.7, 0.7, 0.04), _CAR)


def _with(points: np.ndarray, classes: np.ndarray, added: np.ndarray, added_class: int) -> Labelled:
    return np.vstack([points, added]), np.append(classes, np.full(len(added), added_class, classes.dtype))
