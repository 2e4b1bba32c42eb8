"""Saying how long an odometry run will take, before it prepares a single drive."""

import logging
import time
from copy import deepcopy
from itertools import cycle, islice
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from tqdm import tqdm

from datamodules.drives import Drives
from datamodules.scan_pairs import collate_pairs
from deadreckon.lidar.network.augmentation import Pair
from deadreckon.lidar.network.sampling import FEWEST_POINTS

log = logging.getLogger(__name__)
_TRIAL_SCANS = 6
_VALIDATION_SHARE = 0.35  # of a training step, which also goes backwards


class TimeEstimate(pl.Callback):
    def on_fit_start(self, trainer: pl.Trainer, method: Any) -> None:
        if not trainer.is_global_zero:
            return
        data: Drives = trainer.datamodule  # type: ignore[attr-defined]
        samples, scan_times_s, start = [], [], time.perf_counter()
        for points, _ in islice(data.drives["train"][0].posed_points(), _TRIAL_SCANS):
            samples.append(data.sampling(points))
            scan_times_s.append(time.perf_counter() - start)
            start = time.perf_counter()
        pairs = [Pair(sample, sample, np.eye(4), np.eye(4)) for sample in samples if len(sample) >= FEWEST_POINTS]
        if not pairs:
            return
        batch = collate_pairs(list(islice(cycle(pairs), data.share_of_batch())), data.sampling.points)
        first, second, _, guess = method.transfer_batch_to_device(batch, method.device, 0)
        network, step_times_s = deepcopy(method.network), []
        for _ in range(3):  # The first also compiles.
            start = time.perf_counter()
            with trainer.precision_plugin.forward_context():
                motions = network(first, second, guess).motions
            torch.stack([motion.t for motion in motions]).sum().backward()
            next(network.parameters()).grad.cpu()  # Waits for a GPU.
            step_times_s.append(time.perf_counter() - start)

        scans = {split: sum(drive.length for drive in drives) for split, drives in data.drives.items()}
        scan_s, pair_s = float(np.median(scan_times_s)), min(step_times_s) / data.share_of_batch()
        preparing_s = scan_s * (scans["train"] + scans["val"]) / min(torch.get_num_threads(), len(data.drives["train"]))
        epoch_s = pair_s * (data.pairs_per_epoch() + _VALIDATION_SHARE * scans["val"]) / trainer.world_size
        training_s, testing_s = epoch_s * (trainer.max_epochs or 0), (scan_s + pair_s / 2) * scans["test"]
        log.info(
            "Estimated time on %s: %s, of which %s for %d epochs and %s to prepare scans, if they are not cached.",
            method.device.type,
            *map(tqdm.format_interval, (preparing_s + training_s + testing_s, training_s)),
            trainer.max_epochs,
            tqdm.format_interval(preparing_s),
        )
