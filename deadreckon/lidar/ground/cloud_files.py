"""Writing a scan with a `label` for each point: 1 for ground, 0 for the rest."""

from collections.abc import Callable
from pathlib import Path

import numpy as np


def _write_pcd(path: Path, points: np.ndarray, is_ground: np.ndarray) -> None:
    from pypcd4 import Encoding, PointCloud

    cloud = PointCloud.from_points([*points.T, is_ground], ("x", "y", "z", "label"), (*[np.float32] * 3, np.uint32))
    cloud.save(path, encoding=Encoding.BINARY)


def _write_ply(path: Path, points: np.ndarray, is_ground: np.ndarray) -> None:
    from trimesh import Trimesh

    cloud = Trimesh(points, vertex_attributes={"label": is_ground.astype(np.uint8)}, process=False)
    path.write_bytes(cloud.export(file_type="ply"))  # type: ignore[arg-type]


def _write_npy(path: Path, points: np.ndarray, is_ground: np.ndarray) -> None:
    with path.open("wb") as file:
        np.save(file, np.column_stack([points, is_ground]))


WRITERS: dict[str, Callable[[Path, np.ndarray, np.ndarray], None]] = {
    ".pcd": _write_pcd,
    ".ply": _write_ply,
    ".npy": _write_npy,
}
"""By suffix. Each takes (N, 3) float32 points and (N,) bool, and keeps their order."""
