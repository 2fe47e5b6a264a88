"""Repeating loaded samples, for a GPU that trains faster than the cores can load."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from .batch import Batch, LoadedBatch, concatenate_batches, move_to_device, select_rows
from .batch_augment.color import adjust_colors, sample_colors
from .batch_augment.sampling import ParameterSampler
from .batch_augment.yaw import flip_and_yaw_batch

BUFFER_LENGTH = 64  # batches


def append_echoes(
    batches: Iterable[LoadedBatch], echo_count: int, rng: np.random.Generator
) -> Iterator[LoadedBatch]:
    """Yield each batch followed by `echo_count` random batches of the last `BUFFER_LENGTH`."""
    recent: deque[LoadedBatch] = deque(maxlen=BUFFER_LENGTH)
    for batch in batches:
        recent.append(batch)
        echoes = [recent[index] for index in rng.integers(len(recent), size=echo_count)]
        yield concatenate_batches([batch, *echoes])


def augment_echoes(batch: Batch, echo_count: int, rng: np.random.Generator) -> Batch:
    """Flip, yaw and recolor the echoes in a batch that gets no other augmentation on the device."""
    new_sample_count = len(batch.image) // (echo_count + 1)
    echoes, _ = flip_and_yaw_batch(select_rows(batch, slice(new_sample_count, None)), rng)
    color_parameters = sample_colors(ParameterSampler(rng, range(len(echoes.image))))
    image = adjust_colors(echoes.image, move_to_device(color_parameters, echoes.image.device))
    return concatenate_batches(
        [select_rows(batch, slice(new_sample_count)), echoes._replace(image=image)]
    )
