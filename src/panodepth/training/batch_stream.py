"""The endless sequence of training batches on one device.

The seed and the step determine a batch, so a resumed run sees the same ones, except for echoes.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
import torch

from .batch import Batch, LoadedBatch, TrainingBatch
from .batch_augment.pipeline import BatchAugmenter
from .data_echoing import append_echoes, augment_echoes
from .data_loading import TrainingDataset, generate_draws, load_batches
from .recipes import Recipe

# Part of each generator's seed, so that it is independent of those that shuffle the samples.
AUGMENTATION_STREAM = 2**31
ECHO_STREAM = 2**31 + 1


@dataclass(frozen=True)
class BatchStream:
    """`device_count` devices divide each batch. This stream yields the part of device `rank`."""

    recipe: Recipe
    tilt_probabilities: Sequence[float]
    device: torch.device
    rank: int = 0
    device_count: int = 1

    def generate_batches(
        self, labeled: TrainingDataset, photos: TrainingDataset | None, first_step: int
    ) -> Generator[TrainingBatch]:
        recipe = self.recipe
        augmenter = BatchAugmenter(
            recipe.model.height,
            self.tilt_probabilities,
            rank=self.rank,
            device_count=self.device_count,
        )
        labeled_batches = self._load_batches(labeled, recipe.batch_size, first_step)
        photo_batches = None
        if photos is not None:
            photo_batches = self._load_batches(photos, recipe.unlabelled, first_step)
        for step in count(first_step):
            rng = np.random.default_rng([recipe.seed, step, AUGMENTATION_STREAM])
            batch = Batch.from_loaded(next(labeled_batches))
            if recipe.augments_on_device:
                photo_batch = Batch.from_loaded(next(photo_batches)) if photo_batches else None
                yield augmenter.augment_batch(batch, photo_batch, rng)
            elif recipe.echoes:
                yield TrainingBatch(augment_echoes(batch, recipe.echoes, rng))
            else:
                yield TrainingBatch(batch)

    def _load_batches(
        self, dataset: TrainingDataset, batch_size: int, first_step: int
    ) -> Iterator[LoadedBatch]:
        """`batch_size` is rounded up to a multiple of `device_count`."""
        local_size = math.ceil(batch_size / self.device_count)
        skip_count = first_step * local_size * self.device_count
        draws = generate_draws(dataset.list_indices, self.recipe.seed, skip_count)
        local_draws = islice(draws, self.rank, None, self.device_count)
        batches = load_batches(dataset, local_draws, local_size, self.device)
        if not self.recipe.echoes:
            return batches
        rng = np.random.default_rng([self.recipe.seed, self.rank, ECHO_STREAM])
        return append_echoes(batches, self.recipe.echoes, rng)
