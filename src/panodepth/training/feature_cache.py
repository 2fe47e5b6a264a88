"""Training a decoder on the output of a frozen encoder, which is computed once for each sample."""

from collections.abc import Generator
from itertools import batched, islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import default_collate

from ..progress import track_progress
from .batch import Batch, TrainingBatch, concatenate_batches, move_to_device
from .batch_augment.pipeline import BatchAugmenter
from .batch_stream import AUGMENTATION_STREAM, BatchStream
from .data_loading import Draw, TrainingDataset, generate_draws


class FeatureCache:
    """Holds `encoder`'s tokens for `dataset`. Each sample therefore keeps one augmentation.

    `stream` gives the recipe, the device and that device's part of each batch.
    """

    def __init__(
        self, dataset: TrainingDataset, encoder: nn.Module, stream: BatchStream, use_bf16: bool
    ) -> None:
        self._dataset = dataset
        self._stream = stream
        self._tokens: dict[int, Tensor] = {}
        for index in track_progress(dataset.list_indices(), "Encoding"):
            image = self._read_sample(index).image
            with torch.no_grad(), torch.autocast(image.device.type, torch.bfloat16, use_bf16):
                self._tokens[index] = encoder(image).to("cpu", torch.bfloat16)

    def generate_batches(self, first_step: int) -> Generator[TrainingBatch]:
        stream = self._stream
        batch_size = stream.recipe.batch_size
        skip_count = first_step * batch_size
        draws = generate_draws(lambda: list(self._tokens), stream.recipe.seed, skip_count)
        local_draws = islice(draws, stream.rank, None, stream.device_count)
        for batch_draws in batched(local_draws, batch_size // stream.device_count, strict=True):
            indices = [draw.sample_index for draw in batch_draws]
            samples = concatenate_batches([self._read_sample(index) for index in indices])
            tokens = torch.cat([self._tokens[index] for index in indices])
            yield TrainingBatch(samples, tokens=tokens.to(stream.device))

    def _read_sample(self, index: int) -> Batch:
        """Return a batch of one sample, with the same augmentation at every call."""
        recipe = self._stream.recipe
        loaded = default_collate([self._dataset[Draw(index, repeat_count=0)]])
        batch = Batch.from_loaded(move_to_device(loaded, self._stream.device))
        if not recipe.augments_on_device:
            return batch
        rng = np.random.default_rng([recipe.seed, index, AUGMENTATION_STREAM])
        augmenter = BatchAugmenter(recipe.model.height, self._stream.tilt_probabilities)
        return augmenter.augment_batch(batch, photos=None, rng=rng).samples
