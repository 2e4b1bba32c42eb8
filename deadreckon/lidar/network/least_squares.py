"""The small motion that best closes weighted gaps, as a differentiable solve."""

import torch
from torch import Tensor
from torch.nn import functional

from deadreckon.lidar.network.motion import Motion

_REWEIGHTINGS = 3
_DAMPING = 1e-5


def jacobians(points: Tensor, axes: Tensor) -> Tensor:
    """(B, N, 3) and (B, N, 3, 3) → (B, N, 3, 6): how far a twist (step, turn) moves each point along each axis."""
    return torch.cat([axes, torch.linalg.cross(points[:, :, None].expand_as(axes), axes)], dim=-1)


def solve(jacobian: Tensor, gaps_m: Tensor, weights: Tensor, tolerances_m: Tensor) -> tuple[Motion, Tensor]:
    """The motion, and the weights that it ends with. All but `jacobian` are (B, N, 3), one value for each axis.

    A weight falls off, as in Cauchy's loss, once what is left of its gap exceeds its tolerance.
    """
    with torch.autocast(jacobian.device.type, enabled=False):
        rows, gaps, weights, tolerances = (
            part.flatten(1, 2).float() for part in (jacobian, gaps_m, weights, tolerances_m)
        )
        # With the gaps as a seventh row, one product gives both sides of the normal equations.
        system = torch.cat([rows.mT, gaps[:, None]], dim=1)
        damping = _DAMPING * torch.eye(6, device=rows.device)
        left = gaps
        for done in range(1, _REWEIGHTINGS + 1):
            robust = weights / (1 + (left / tolerances).square())
            normal = (system[:, :6] * robust[:, None]) @ system.mT / (robust.sum(1) + 1e-20)[:, None, None]
            twist = torch.linalg.solve(normal[..., :6] + damping, normal[..., 6])
            if done < _REWEIGHTINGS:
                left = gaps - (twist[:, None] @ system[:, :6])[:, 0]
        q = functional.normalize(functional.pad(twist[:, 3:] / 2, (0, 1), value=1.0), dim=-1)
        return Motion(q, twist[:, :3]), robust.view_as(gaps_m)
