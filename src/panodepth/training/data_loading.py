"""Reading samples in an order that a resumed run can continue, and moving them to the device."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from ..datasets.sample import PanoramaDataset, Sample
from .batch import LoadedBatch, move_to_device

MAX_ROUND_LENGTH = 4096  # draws between two checks for newly rendered samples
MAX_SOURCE_SCALE = 1.5  # of the network's height; bilinear sampling of a larger source aliases

type SampleAugmentation = Callable[[Sample, np.random.Generator], Sample]


class Draw(NamedTuple):
    sample_index: int
    repeat_count: int  # how often the sample was drawn before


class TrainingDataset(Dataset[LoadedBatch]):
    """Joined datasets at one size. Their indices are interleaved.

    Args:
        height: The row count to resize each sample to.
        max_depth: Meters; depth beyond it becomes unknown.
        max_sample_count: How many samples of each dataset to use.
        augmentation: Applied on the CPU, with a generator that `seed` and the draw determine.
    """

    def __init__(
        self,
        datasets: Sequence[PanoramaDataset],
        height: int,
        *,
        max_depth: float | None = None,
        max_sample_count: int | None = None,
        augmentation: SampleAugmentation | None = None,
        seed: int = 0,
    ) -> None:
        self.datasets = datasets
        self.height = height
        self.max_depth = max_depth
        self.max_sample_count = max_sample_count
        self.augmentation = augmentation
        self.seed = seed

    def list_indices(self) -> list[int]:
        """The samples that are ready now. A dataset that is still rendering has more each time."""
        return [
            local_index * len(self.datasets) + dataset_index
            for dataset_index, dataset in enumerate(self.datasets)
            for local_index in dataset.list_indices()[: self.max_sample_count]
        ]

    def __getitem__(self, draw: Draw) -> LoadedBatch:
        """Return one sample, without the batch dimension."""
        local_index, dataset_index = divmod(draw.sample_index, len(self.datasets))
        sample = self.datasets[dataset_index].read(local_index).resize_to_height(self.height)
        if self.max_depth:
            sample.depth[sample.depth > self.max_depth] = np.nan
        if self.augmentation:
            sample = self.augmentation(sample, np.random.default_rng([self.seed, *draw]))
        return LoadedBatch(
            sample_index=torch.tensor(draw.sample_index),
            rgb=torch.from_numpy(sample.rgb),
            depth=torch.from_numpy(sample.depth),
            normals=torch.from_numpy(sample.normals),
            up=torch.from_numpy(sample.up),
        )


def choose_source_height(datasets: Sequence[PanoramaDataset], network_height: int) -> int:
    """The height at which to load samples that the device resamples to `network_height`.

    Sources larger than the input stay sharp under rotation and stretch.
    """
    min_height = min(len(dataset.read(dataset.list_indices()[0]).depth) for dataset in datasets)
    return int(np.clip(min_height, network_height, MAX_SOURCE_SCALE * network_height))


def generate_draws(
    list_indices: Callable[[], list[int]], seed: int, skip_count: int
) -> Iterator[Draw]:
    """Endless shuffled rounds of the least used samples, without the first `skip_count` draws."""
    use_counts: Counter[int] = Counter()
    indices = list_indices()
    for round_index in count():
        if not skip_count:
            indices = list_indices()
        shuffled = np.random.default_rng([seed, round_index]).permutation(indices).tolist()
        selected = sorted(shuffled, key=use_counts.__getitem__)[:MAX_ROUND_LENGTH]
        yield from (Draw(index, use_counts[index]) for index in selected[skip_count:])
        skip_count = max(0, skip_count - len(selected))
        use_counts.update(selected)


def load_batches(
    dataset: TrainingDataset, draws: Iterable[Draw], batch_size: int, device: torch.device
) -> Iterator[LoadedBatch]:
    """Beside a GPU, worker processes read the samples."""
    is_cuda = device.type == "cuda"
    loader = DataLoader(
        dataset,
        batch_size,
        sampler=draws,
        num_workers=torch.get_num_threads() if is_cuda else 0,
        pin_memory=is_cuda,
        # Other start methods import PyTorch in each worker, and run the user's script again.
        multiprocessing_context="fork" if is_cuda and sys.platform == "linux" else None,
    )
    for batch in loader:
        yield move_to_device(batch, device)
