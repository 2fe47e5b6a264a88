"""From loaded samples to a training batch: geometry, then twins, then appearance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..batch import (
    Batch,
    TrainingBatch,
    TwinPairs,
    concatenate_batches,
    move_to_device,
    select_rows,
)
from ..pixel_grid import get_pixel_grid
from .appearance import apply_appearance, sample_appearance
from .geometry import LABELED_STRETCH, PHOTO_STRETCH, Stretch, sample_geometry, warp_batch
from .sampling import ParameterSampler
from .yaw import flip_and_yaw_batch


@dataclass(frozen=True)
class BatchAugmenter:
    height: int  # of the network's input
    tilt_probabilities: Sequence[float]  # see `sample_geometry`
    rank: int = 0
    device_count: int = 1

    def augment_batch(
        self, labeled: Batch, photos: Batch | None, rng: np.random.Generator
    ) -> TrainingBatch:
        """Return the augmented `labeled` samples, then the `photos`, then the twins.

        The two sources may differ in size from each other and from `height`. There are twins only
        if there are `photos`; see `list_twin_rows`. All randomness comes from `rng`.
        """
        batch = self._warp_randomly(labeled, LABELED_STRETCH, rng)
        labeled_count = len(labeled.image)
        scene_rows = list(range(labeled_count))
        twins = None
        if photos is not None:
            batch = concatenate_batches([batch, self._warp_randomly(photos, PHOTO_STRETCH, rng)])
            twin_rows = list_twin_rows(labeled_count, photo_count=len(photos.image))
            scene_rows = [*range(len(batch.image)), *twin_rows]
            batch, twins = _append_twins(batch, twin_rows, rng)
        is_photo = torch.tensor(scene_rows) >= labeled_count
        return TrainingBatch(self._change_appearance(batch, scene_rows, is_photo, rng), twins)

    def _warp_randomly(self, source: Batch, stretch: Stretch, rng: np.random.Generator) -> Batch:
        count, _, source_width = source.depth.shape
        device = source.depth.device
        sampler = self._create_sampler(range(count), rng)
        parameters = sample_geometry(sampler, self.tilt_probabilities, stretch, source_width)
        grid = get_pixel_grid(self.height, device)
        return warp_batch(source, move_to_device(parameters, device), grid)

    def _change_appearance(
        self, batch: Batch, scene_rows: list[int], is_photo: Tensor, rng: np.random.Generator
    ) -> Batch:
        device = batch.image.device
        scene_sampler = self._create_sampler(scene_rows, rng)
        view_sampler = self._create_sampler(range(len(scene_rows)), rng)
        parameters = sample_appearance(scene_sampler, view_sampler, is_photo, device)
        generator = torch.Generator(device).manual_seed(int(rng.integers(2**63)))
        noise = torch.randn(batch.image.shape[2:], generator=generator, device=device)
        apply = _compile_apply_appearance() if batch.image.is_cuda else apply_appearance
        return apply(batch, parameters, noise, get_pixel_grid(self.height, device))

    def _create_sampler(self, rows: Sequence[int], rng: np.random.Generator) -> ParameterSampler:
        return ParameterSampler(rng, rows, self.rank, self.device_count)


def list_twin_rows(labeled_count: int, photo_count: int) -> list[int]:
    """The batch rows that are shown twice: half of the photos, and as many labeled samples."""
    count = math.ceil(photo_count / 2)
    return list(range(max(0, labeled_count - count), labeled_count + count))


def _append_twins(
    batch: Batch, twin_rows: list[int], rng: np.random.Generator
) -> tuple[Batch, TwinPairs]:
    source_rows = torch.tensor(twin_rows, device=batch.image.device)
    twins, source_columns = flip_and_yaw_batch(select_rows(batch, source_rows), rng)
    return concatenate_batches([batch, twins]), TwinPairs(source_rows, source_columns)


@cache
def _compile_apply_appearance() -> Any:
    return torch.compile(apply_appearance, dynamic=False)
