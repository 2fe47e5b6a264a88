"""Partial panoramas and holes. Masked pixels are gray, as in prediction, and have no targets."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ...models.outputs import normalize_channels
from ..batch import Batch
from ..pixel_grid import PixelGrid
from .sampling import ParameterSampler

MASK_COLOR = 128 / 255
PARTIAL_PROBABILITY = 0.09
RING_PROBABILITY = 0.45  # of a partial panorama: it covers all longitudes
FULL_HEIGHT_PROBABILITY = 0.35  # of any other partial panorama: it covers all latitudes
NADIR_MASK_PROBABILITY = 0.04
HOLE_PROBABILITY = 0.04
UNBOUNDED = 360.0  # degrees; beyond every latitude and longitude


class MaskParameters(NamedTuple):
    min_latitude: Tensor  # radians
    max_latitude: Tensor
    max_longitude: Tensor  # on each side of the center
    hole_direction: Tensor  # (B, 3, 1, 1)
    hole_cosine: Tensor  # of the hole's radius; above 1 there is no hole


def sample_mask(sampler: ParameterSampler) -> MaskParameters:
    is_partial = sampler.sample_bool(PARTIAL_PROBABILITY)
    is_ring = sampler.sample_bool(RING_PROBABILITY)
    is_full_height = ~is_ring & sampler.sample_bool(FULL_HEIGHT_PROBABILITY)
    half_height = torch.where(is_full_height, UNBOUNDED, sampler.sample_uniform(28, 72))
    half_width = torch.where(is_partial & ~is_ring, sampler.sample_uniform(35, 150), UNBOUNDED)
    center_latitude = sampler.sample_normal(7)
    has_nadir_mask = sampler.sample_bool(NADIR_MASK_PROBABILITY)
    nadir_limit = torch.where(has_nadir_mask, sampler.sample_uniform(-85, -50), -UNBOUNDED)
    has_hole = sampler.sample_bool(HOLE_PROBABILITY)
    hole_radius = sampler.sample_uniform(6, 40).deg2rad()
    return MaskParameters(
        min_latitude=torch.where(is_partial, center_latitude - half_height, nadir_limit).deg2rad(),
        max_latitude=torch.where(is_partial, center_latitude + half_height, UNBOUNDED).deg2rad(),
        max_longitude=half_width.deg2rad(),
        hole_direction=normalize_channels(sampler.sample_normal(1, shape=(3, 1, 1))),
        hole_cosine=torch.where(has_hole, hole_radius.cos(), 2),
    )


def mask_batch(batch: Batch, parameters: MaskParameters, grid: PixelGrid) -> Batch:
    is_outside = (
        (grid.latitude <= parameters.min_latitude)
        | (grid.latitude >= parameters.max_latitude)
        | (grid.longitude.abs() >= parameters.max_longitude)
    )
    cosine = (parameters.hole_direction * grid.rays).sum(1, keepdim=True)
    is_masked = is_outside | (cosine >= parameters.hole_cosine)
    return Batch(
        image=torch.where(is_masked, MASK_COLOR, batch.image),
        depth=torch.where(is_masked[:, 0], math.nan, batch.depth),
        normals=torch.where(is_masked, math.nan, batch.normals),
        up=batch.up,
        loss_weight=batch.loss_weight,
    )
