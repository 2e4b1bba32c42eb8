"""`kpconv.kpconv` in one pass for the CPU, where writing out a tensor for every neighbour takes most of the time."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from deadreckon.jit import kernel
from deadreckon.lidar.network.clouds import for_each_cloud

KERNEL_POINTS = 15
EXTENT = 0.6
"""How far a kernel point's influence reaches, in radii."""


class FusedKPConv(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        widened, *shared, centres, points, rows = _arrays(inputs)
        out = np.zeros((*rows.shape[:2], widened.shape[2]), np.float32)
        run = _forward_kernel(widened.shape[2])
        for_each_cloud(lambda b: run(widened[b], *shared, centres[b], points[b], rows[b], out[b]), len(out))
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        widened, *shared, centres, points, rows, d_out = _arrays((*ctx.saved_tensors, *gradients))
        d_widened = np.zeros_like(widened)
        # One sum for each cloud keeps the result the same on any number of threads.
        d_offsets, d_weights = (np.zeros((len(rows), *weights.shape), np.float32) for weights in shared[:2])
        run = _backward_kernel(widened.shape[2])

        def work(b: int) -> None:
            run(widened[b], *shared, centres[b], points[b], rows[b], d_out[b], d_widened[b], d_offsets[b], d_weights[b])

        for_each_cloud(work, len(rows))
        return *map(torch.from_numpy, (d_widened, d_offsets.sum(0), d_weights.sum(0))), None, None, None, None


def _arrays(tensors: tuple[Tensor, ...]) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


@kernel
def _neighbourhood(
    kernel_points: np.ndarray,
    centres: np.ndarray,
    points: np.ndarray,
    rows: np.ndarray,
    centre: int,
    offsets: np.ndarray,
    influence: np.ndarray,
) -> int:
    """Fill in a centre's (3, K) offsets and (15, K) influences, and count its neighbours."""
    count = 0
    while count < rows.shape[1] and rows[centre, count] >= 0:
        for axis in range(3):
            offsets[axis, count] = points[rows[centre, count], axis] - centres[centre, axis]
        count += 1
    for m in range(KERNEL_POINTS):
        x, y, z = kernel_points[m, 0], kernel_points[m, 1], kernel_points[m, 2]
        for k in range(offsets.shape[1]):
            dx, dy, dz = offsets[0, k] - x, offsets[1, k] - y, offsets[2, k] - z
            closeness = np.float32(1) - np.sqrt(dx * dx + dy * dy + dz * dz) * np.float32(1 / EXTENT)
            influence[m, k] = max(closeness, np.float32(0))
    return count


# The width is compiled in, so that the loop over channels becomes straight vector code. It is one loop with a long body
# because LLVM unrolls a short one before it can vectorise it.
@functools.cache
def _forward_kernel(width: int) -> Callable[..., None]:
    @kernel
    def forward(
        widened: np.ndarray,
        widen_offsets: np.ndarray,
        kernel_weights: np.ndarray,
        kernel_points: np.ndarray,
        centres: np.ndarray,
        points: np.ndarray,
        rows: np.ndarray,
        out: np.ndarray,
    ) -> None:
        offsets = np.zeros((3, rows.shape[1]), np.float32)
        influence = np.empty((KERNEL_POINTS, rows.shape[1]), np.float32)
        total = np.empty(width, np.float32)
        weights, slopes = kernel_weights.ravel(), widen_offsets.ravel()
        for centre in range(len(centres)):
            for c in range(width):
                total[c] = 0
            for k in range(_neighbourhood(kernel_points, centres, points, rows, centre, offsets, influence)):
                row, x, y, z = np.uint64(rows[centre, k]), offsets[0, k], offsets[1, k], offsets[2, k]
                for c in range(width):
                    blend = np.float32(0)
                    for m in range(KERNEL_POINTS):
                        blend += influence[m, k] * weights[m * width + c]
                    feature = widened[row, c] + x * slopes[c] + y * slopes[width + c] + z * slopes[2 * width + c]
                    total[c] += blend * max(feature, np.float32(0))
            for c in range(width):
                out[centre, c] = total[c]

    return forward


@functools.cache
def _backward_kernel(width: int) -> Callable[..., None]:
    @kernel
    def backward(
        widened: np.ndarray,
        widen_offsets: np.ndarray,
        kernel_weights: np.ndarray,
        kernel_points: np.ndarray,
        centres: np.ndarray,
        points: np.ndarray,
        rows: np.ndarray,
        d_out: np.ndarray,
        d_widened: np.ndarray,
        d_offsets: np.ndarray,
        d_weights: np.ndarray,
    ) -> None:
        offsets = np.zeros((3, rows.shape[1]), np.float32)
        influence = np.empty((KERNEL_POINTS, rows.shape[1]), np.float32)
        weights, slopes = kernel_weights.ravel(), widen_offsets.ravel()
        weight_sums, slope_sums = np.zeros(KERNEL_POINTS * width, np.float32), np.zeros(3 * width, np.float32)
        for centre in range(len(centres)):
            for k in range(_neighbourhood(kernel_points, centres, points, rows, centre, offsets, influence)):
                row, x, y, z = np.uint64(rows[centre, k]), offsets[0, k], offsets[1, k], offsets[2, k]
                for c in range(width):
                    blend = np.float32(0)
                    for m in range(KERNEL_POINTS):
                        blend += influence[m, k] * weights[m * width + c]
                    feature = widened[row, c] + x * slopes[c] + y * slopes[width + c] + z * slopes[2 * width + c]
                    passed = d_out[centre, c] * np.float32(feature > 0)
                    d_feature, d_blend = passed * blend, passed * feature
                    d_widened[row, c] += d_feature
                    slope_sums[c] += x * d_feature
                    slope_sums[width + c] += y * d_feature
                    slope_sums[2 * width + c] += z * d_feature
                    for m in range(KERNEL_POINTS):
                        weight_sums[m * width + c] += influence[m, k] * d_blend
        for c in range(width):
            for axis in range(3):
                d_offsets[axis, c] = slope_sums[axis * width + c]
            for m in range(KERNEL_POINTS):
                d_weights[m, c] = weight_sums[m * width + c]

    return backward
