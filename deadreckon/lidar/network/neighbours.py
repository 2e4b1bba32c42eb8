"""Neighbours for every point network. The CPU searches a grid; a GPU is quicker comparing all pairs."""

import torch
from torch import Tensor

from deadreckon.lidar.network.clouds import Clouds, for_each_cloud
from deadreckon.lidar.network.grid import fill_nearest, fill_within


def nearest(queries: Tensor, among: Clouds, count: int) -> Tensor:
    """(B, M, 3) → (B, M, count) rows of `among`, nearest first. A cloud with too few repeats its farthest."""
    if not searches_grid(queries):
        distances = _all_distances(queries, among)
        ranks = torch.arange(count, device=queries.device).minimum(among.counts[:, None, None] - 1)
        rows = distances.topk(min(count, distances.shape[-1]), largest=False).indices
        return rows.gather(2, ranks.expand(-1, queries.shape[1], -1))
    found = torch.empty((*queries.shape[:2], count), dtype=torch.int64)
    places, xyz, counts, out = queries.detach().contiguous().numpy(), among.xyz.numpy(), among.counts, found.numpy()
    for_each_cloud(lambda b: fill_nearest(places[b], xyz[b, : counts[b]], out[b]), len(found))
    return found


def within(centres: Tensor, among: Clouds, radius_m: float, count: int) -> Tensor:
    """(B, M, 3) → (B, M, count): the first rows of `among` within the radius, then -1.

    Sampled clouds are ordered coarse to fine, so the first rows spread over the whole ball.
    """
    if not searches_grid(centres):
        size = among.xyz.shape[1]
        inside = _all_distances(centres, among) < radius_m
        rows = torch.where(inside, torch.arange(size, device=centres.device, dtype=torch.int32), size)
        first = rows.topk(count, largest=False).values.long()
        return first.masked_fill(first == size, -1)
    found = torch.full((*centres.shape[:2], count), -1)
    places, xyz, counts, out = centres.contiguous().numpy(), among.xyz.numpy(), among.counts, found.numpy()
    for_each_cloud(lambda b: fill_within(places[b], xyz[b, : counts[b]], radius_m, out[b]), len(found))
    return found


def gather(values: Tensor, rows: Tensor) -> Tensor:
    """(B, N, C) at (B, M, K) rows → (B, M, K, C)."""
    starts = torch.arange(len(values), device=values.device)[:, None, None] * values.shape[1]
    return values.flatten(0, 1).index_select(0, (rows + starts).flatten()).unflatten(0, rows.shape)


def searches_grid(points: Tensor) -> bool:
    return points.is_cpu


def _all_distances(queries: Tensor, among: Clouds) -> Tensor:
    with torch.autocast(queries.device.type, enabled=False):
        distances = torch.cdist(queries.detach(), among.xyz)
    is_padding = torch.arange(among.xyz.shape[1], device=queries.device) >= among.counts[:, None]
    return distances.masked_fill_(is_padding[:, None], torch.inf)
