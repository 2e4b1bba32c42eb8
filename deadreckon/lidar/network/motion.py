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
        return roma.Rigid(
            roma.unitquat_to_rotmat(roma.quat_normalize(self.q.double())), self.t.double()
        ).to_homogeneous()

    def warp(self, points: Tensor) -> Tensor:
        """`q p q⁻¹ + t` for (B, N, 3) points."""
        with torch.autocast(points.device.type, enabled=False):
            return torch.baddbmm(self.t[:, None], points, roma.unitquat_to_rotmat(self.q).mT)

    def after(self, earlier: "Motion") -> "Motion":
        return Motion(roma.quat_product(self.q, earlier.q), self.warp(earlier.t[:, None])[:, 0])

    def detach(self) -> "Motion":
        return Motion(self.q.detach(), self.t.detach())
