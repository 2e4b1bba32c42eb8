"""Casting rays at a mesh, with Embree."""

from typing import NamedTuple

import numpy as np

from deadreckon.errors import MissingDependencyError
from deadreckon.lidar.simulator.shapes import Mesh


class Hits(NamedTuple):
    distance: np.ndarray
    """(R,) in lengths of the ray's direction; its limit where nothing was hit."""
    material: np.ndarray
    """(R,), or -1 where nothing was hit."""
    normal: np.ndarray
    """(R, 3), of any length."""


class Target:
    def __init__(self, mesh: Mesh) -> None:
        try:
            from embreex.mesh_construction import TriangleMesh
            from embreex.rtcore_scene import EmbreeScene
        except ImportError as error:
            raise MissingDependencyError("Simulated scans need embreex: pip install 'deadreckon[train]'") from error
        self._scene = EmbreeScene()
        corners = np.ascontiguousarray(mesh.triangles.reshape(-1, 3), dtype=np.float32)
        TriangleMesh(self._scene, corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3))
        self._materials = np.append(mesh.materials.astype(np.int8), np.int8(-1))  # A miss is triangle -1.

    def cast(self, origins: np.ndarray, directions: np.ndarray, limits: np.ndarray) -> Hits:
        """All float32: (R, 3), (R, 3) and (R,)."""
        found = self._scene.run(origins, directions, output=True, dists=limits)
        return Hits(found["tfar"], self._materials[found["primID"]], found["Ng"])
