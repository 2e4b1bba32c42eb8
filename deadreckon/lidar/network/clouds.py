"""A batch of sampled scans, and running a CPU kernel over it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Clouds(NamedTuple):
    xyz: Tensor
    """(B, N, 3) metres."""
    features: Tensor
    """(B, N, C)."""
    counts: Tensor
    """(B,). Rows past a cloud's count repeat its first ones, and are nobody's neighbours."""

    def to(self, device: torch.device) -> "Clouds":
        return Clouds(*(part.to(device, non_blocking=True) for part in self))

    def select(self, clouds: slice | Tensor) -> "Clouds":
        return Clouds(*(part[clouds] for part in self))


def stack_clouds(samples: Sequence[np.ndarray], points: int) -> Clouds:
    """Batch what `Sampling` gave. The one feature is 1 for ground and -1 for the rest."""
    rows = torch.from_numpy(np.stack([np.resize(sample, (points, 4)) for sample in samples]))
    counts = torch.tensor([len(sample) for sample in samples])
    return Clouds(rows[..., :3].contiguous(), 2 * rows[..., 3:] - 1, counts)


def for_each_cloud(work: Callable[[int], None], clouds: int) -> None:
    """Share out kernels that release the GIL among as many threads as torch uses."""
    threads = min(torch.get_num_threads(), clouds)
    if threads == 1:
        for cloud in range(clouds):
            work(cloud)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, range(clouds)))
