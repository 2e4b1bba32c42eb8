"""Loading examples that are drawn by their index, so that resuming and DDP change none of them."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from pytorch_lightning import Trainer
from torch.utils.data import DataLoader, Dataset, DistributedSampler

from datamodules.source import DataSource
from deadreckon.errors import InputError


class EpochRanges(DistributedSampler[int]):
    """Each epoch takes up the count where the last left it, so that a resumed run sees what an unbroken one would.

    Processes take indexes in turn, so their batches together are the batch that one process would have had.
    """

    def __init__(self, size: int, epoch: int = 0, processes: int = 1, rank: int = 0) -> None:
        super().__init__(range(size), processes, rank, shuffle=False)  # type: ignore[arg-type]
        self._size = size
        self.set_epoch(epoch)

    def __iter__(self) -> Iterator[int]:
        return iter([self.epoch * self._size + index for index in super().__iter__()])


class EpochData(DataSource):
    def __init__(self, batch_size: int, workers: int | None) -> None:
        """`workers` is by default none on the CPU, and up to 8 beside a GPU."""
        super().__init__()
        check_counts(1, batch_size=batch_size)
        check_counts(0, workers=workers or 0)
        self.batch_size, self._workers, self._first_epoch = batch_size, workers, 0

    def state_dict(self) -> dict[str, Any]:
        return {"epoch": self._fitter.current_epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        # On resuming, Lightning starts the loader before it tells the sampler the epoch.
        self._first_epoch = state["epoch"] + 1

    def share_of_batch(self) -> int:
        """`batch_size` is for all processes together, so that the recipe stays the same on any number of them."""
        share, left_over = divmod(self.batch_size, self._fitter.world_size)
        if left_over:
            raise InputError(f"{self._fitter.world_size} devices cannot share data.batch_size={self.batch_size} evenly")
        return share

    def loader(self, examples: Dataset, collate: Callable[..., Any], per_epoch: int | None = None) -> DataLoader:
        """With `per_epoch`, indexes go on from one epoch to the next; without, each example comes once."""
        on_gpu = self._fitter.strategy.root_device.type == "cuda"
        workers = min(8, torch.get_num_threads() - 1) * on_gpu if self._workers is None else self._workers
        place = self._fitter.world_size, self._fitter.global_rank
        return DataLoader(
            examples,
            self.share_of_batch(),
            sampler=EpochRanges(per_epoch, self._first_epoch, *place) if per_epoch else None,
            collate_fn=collate,
            num_workers=workers,
            pin_memory=on_gpu,
            persistent_workers=workers > 0,
        )

    @property
    def _fitter(self) -> Trainer:
        assert self.trainer is not None
        return self.trainer


def check_counts(least: int, **counts: Any) -> None:
    for name, count in counts.items():
        if not isinstance(count, int) or count < least:
            raise InputError(f"data.{name} must be a whole number, {least} or more; got {count}")
