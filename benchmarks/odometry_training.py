"""Training the patent's network, beside the same network on farthest-point sampling and `cdist` + `topk`."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import torch
import yaml
from torch import Tensor
from torch.utils.data import DataLoader

from benchmarks.table import Row, real_data
from datamodules.scan_pairs import ScanPairs, collate_pairs
from deadreckon.cache import Cache
from deadreckon.lidar.network import neighbours
from deadreckon.lidar.network.augmentation import Augmentation
from deadreckon.lidar.network.base import OdometryNetwork
from deadreckon.lidar.network.clouds import Clouds
from deadreckon.lidar.network.loss import PoseLoss
from deadreckon.lidar.network.prepared import PreparedDrive
from deadreckon.lidar.network.pyramid import Pyramid
from deadreckon.lidar.network.stored import build_network
from deadreckon.lidar.posed_drives import KittiDrive

_BATCH = 16
_CONFIG = Path(__file__).parents[1] / "conf" / "model" / "patent.yaml"


def measure() -> list[Row]:
    settings = yaml.safe_load(_CONFIG.read_text())["network"]
    settings["sampling"]["segmenter"] = "geometric"
    network, drive = build_network(settings), KittiDrive(real_data() / "kitti", 4)
    with tempfile.TemporaryDirectory() as folder:
        _epoch_s(network, drive, Cache(Path(folder, "warm-up")))
        cache = Cache(folder)
        first_s, later_s = _epoch_s(network, drive, cache), _epoch_s(network, drive, cache)
        with _textbook():  # It is handed our prepared scans, so reading and ground removal cost it nothing.
            peer_s = _epoch_s(network, drive, cache)
    pairs = drive.length - 1
    return [
        Row(what, pairs / seconds, pairs / peer_s, "FPS, cdist + topk", "at least 3×", 3 * seconds <= peer_s)
        for what, seconds in (
            ("training the patent's network on real scans, pairs a second", later_s),
            ("the same in the first epoch, which builds the cache", first_s),
        )
    ]


def _epoch_s(network: OdometryNetwork, drive: KittiDrive, cache: Cache) -> float:
    started = time.perf_counter()
    loss = PoseLoss()
    optimizer = torch.optim.Adam([*network.parameters(), *loss.parameters()])
    augmentation = Augmentation(shift_m=(0.5, 0.1, 0.05), turn_deg=(0, 0, 2.25))
    pairs = ScanPairs([PreparedDrive(drive.prepared(network.sampling, cache))], augmentation=augmentation)
    for batch in DataLoader(pairs, _BATCH, collate_fn=lambda some: collate_pairs(some, network.sampling.points)):
        optimizer.zero_grad()
        loss(network(batch.first, batch.second, batch.guess).motions, batch.truth).backward()
        optimizer.step()
    return time.perf_counter() - started


@contextmanager
def _textbook() -> Iterator[None]:
    with (
        mock.patch.object(neighbours, "searches_grid", return_value=False),
        mock.patch.object(Pyramid, "centres", staticmethod(_farthest_points)),
    ):
        yield


def _farthest_points(clouds: Clouds, count: int) -> Tensor:
    every_cloud = torch.arange(len(clouds.xyz))
    distances = torch.full(clouds.xyz.shape[:2], torch.inf)
    chosen = [clouds.xyz[:, 0]]
    for _ in range(count - 1):
        distances = distances.minimum((clouds.xyz - chosen[-1][:, None]).square().sum(-1))
        chosen.append(clouds.xyz[every_cloud, distances.argmax(1)])
    return torch.stack(chosen, dim=1)
