"""Rigid motions as the networks give them: a unit quaternion and a translation."""

from typing import NamedTuple

import roma
import torch
from torch import Tensor


class Motion(NamedTuple):
    """Takes the first scan's points into the second's frame, so it is the inverse of the vehicle's motion."""

    q: Tensor
    """(B, 4), in the order x, y, z, w."""
    t: Tensor
    """(B, 3) metres."""

    @staticmethod
    def from_matrix(matrix: Tensor) -> "Motion":
        return Motion(roma.rotmat_to_unitquat(matrix[:, :3, :3]).float(), matrix[:, :3, 3].float())

    def matrix(self) -> Tensor:
        """(B, 4, 4) in float64, orthonormal enough to be multiplied along a whole drive."""
        rotation = self._replace(q=roma.quat_normalize(self.q.double())).rotation()
        return roma.Rigid(rotation, self.t.double()).to_homogeneous()

    def rotation(self) -> Tensor:
        """(B, 3, 3) by Rodrigues' formula. roma takes a hundred small operations, which added up to 2 ms a scan."""
        identity = torch.eye(3, dtype=self.q.dtype, device=self.q.device)[None]
        axis = self.q[:, None, :3]
        once = torch.linalg.cross(identity, 2 * axis)
        return identity + self.q[:, 3:, None] * once + torch.linalg.cross(axis.mT, once, dim=1)

    def warp(self, points: Tensor) -> Tensor:
        """`q p q⁻¹ + t` for (B, N, 3) points."""
        with torch.autocast(points.device.type, enabled=False):
            return torch.baddbmm(self.t[:, None], points, self.rotation().mT)

    def after(self, earlier: "Motion") -> "Motion":
        return Motion(roma.quat_product(self.q, earlier.q), self.warp(earlier.t[:, None])[:, 0])

    def detach(self) -> "Motion":
        return Motion(self.q.detach(), self.t.detach())
