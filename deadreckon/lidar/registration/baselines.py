"""The frame-to-frame baselines, on Open3D: point-to-point ICP and generalised ICP."""

from typing import Any

import numpy as np

from deadreckon.lidar.open3d_library import import_open3d

_VOXEL_M = 0.25
_MAX_RANGE_M = 100.0
_MIN_POINTS = 100
_NEIGHBOURS = 20
_MIN_OVERLAP = 0.2
# The reach of a match in metres, and every how-manieth point takes part. The first pass absorbs a poor guess.
_PASSES = ((4.0, 8), (0.75, 1))


class Open3dMatcher:
    def __init__(self, generalised: bool) -> None:
        self._open3d = import_open3d("gicp" if generalised else "icp")
        self._generalised = generalised

    def prepare(self, points: np.ndarray) -> Any | None:
        open3d = self._open3d
        near = points[np.einsum("ij,ij->i", points, points) < _MAX_RANGE_M**2].astype(np.float64)
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(near)).voxel_down_sample(_VOXEL_M)
        if len(cloud.points) < _MIN_POINTS:
            return None
        if self._generalised:
            # Open3D turns normals into GICP's flat covariances, and would otherwise find them anew for each pair.
            cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(_NEIGHBOURS))
        return cloud

    def match(self, previous: Any, current: Any, guess: np.ndarray) -> np.ndarray | None:
        registration = self._open3d.pipelines.registration
        align = registration.registration_generalized_icp if self._generalised else registration.registration_icp
        criteria = registration.ICPConvergenceCriteria(relative_fitness=1e-4, relative_rmse=1e-5)
        for reach_m, stride in _PASSES:
            result = align(current.uniform_down_sample(stride), previous, reach_m, guess, criteria=criteria)
            guess = np.array(result.transformation)
        return guess if result.fitness >= _MIN_OVERLAP else None
