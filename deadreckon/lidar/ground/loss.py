"""Cross-entropy and Lovász loss, on the points and on the voxels."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from deadreckon.lidar.ground.cylinder3d import Logits


def segmentation_loss(logits: Logits, voxel_of_point: Tensor, is_ground: Tensor, is_labelled: Tensor) -> Tensor:
    """A voxel's class is that of most of its labelled points."""
    voxel_of_point, is_ground = voxel_of_point[is_labelled], is_ground[is_labelled]
    counts = torch.bincount(voxel_of_point, minlength=len(logits.voxels))
    mostly_ground = 2 * torch.bincount(voxel_of_point[is_ground], minlength=len(counts)) > counts
    on_points = _both_losses(logits.points[is_labelled], is_ground)
    return on_points + _both_losses(logits.voxels[counts > 0], mostly_ground[counts > 0])


def lovasz_loss(probability: Tensor, truth: Tensor) -> Tensor:
    """Lovász-softmax (Berman et al., 2018), a smooth 1 − IoU, averaged over those of the two classes that occur."""
    errors, order = (truth.float() - probability).abs().sort(descending=True)  # The same for both classes.
    members = torch.stack([truth[order], ~truth[order]])
    totals = members.sum(1, keepdim=True)
    jaccard = 1 - (totals - members.cumsum(1)) / (totals + (~members).cumsum(1))
    steps = jaccard.diff(dim=1, prepend=jaccard.new_zeros(2, 1)) * (totals > 0)
    return (steps * errors).sum() / (totals > 0).sum().clamp(min=1)


def _both_losses(logits: Tensor, truth: Tensor) -> Tensor:
    cross_entropy = binary_cross_entropy_with_logits(logits, truth.float(), reduction="sum") / max(len(truth), 1)
    return cross_entropy + lovasz_loss(logits.sigmoid(), truth)
