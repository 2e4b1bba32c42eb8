"""Both ground segmenters beside Patchwork++, on simulated scans that no tuning or training has seen."""

import numpy as np

from benchmarks.ground import beside_patchwork
from benchmarks.table import Quality, Row
from deadreckon import segment_ground
from deadreckon.lidar.ground.labelled import SIMULATED_SEEDS, simulated_spec
from deadreckon.lidar.ground.labels import ROAD, ground_scores
from deadreckon.lidar.simulator import Drive

_SCANS = 20


def _height_above_road(points: np.ndarray, labels: np.ndarray) -> float:
    """Patchwork++ has to be told this."""
    road = points[(labels == ROAD) & (np.linalg.norm(points[:, :2], axis=1) < 12)]
    return -float(np.linalg.lstsq(np.column_stack([road[:, :2], np.ones(len(road))]), road[:, 2])[0][2])


def measure() -> list[Row]:
    rows = []
    for beams in (64, 32, 16):
        drives = (Drive(simulated_spec(seed, beams)) for seed in SIMULATED_SEEDS["test"][:_SCANS])
        scans = [(scan.points, scan.labels) for scan in (drive.scan(0) for drive in drives)]
        name = f"{_SCANS} simulated {beams}-beam scans"
        rows += beside_patchwork(name, scans, [_height_above_road(*scan) for scan in scans])
        f1 = np.mean([ground_scores(segment_ground(points, "network"), labels).f1 for points, labels in scans])
        rows.append(Quality(f"network: 100 − F1, {name}", 100 - float(f1)))
    return rows
