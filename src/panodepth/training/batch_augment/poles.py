"""Smeared or black poles, as scanners leave them. The targets stay those of the scene."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ..pixel_grid import PixelGrid
from .operations import resize_like
from .sampling import ParameterSampler

SMEAR_PROBABILITY = 0.28
PER_POLE_PROBABILITY = 0.85  # given that the sample is smeared
BLACK_PROBABILITY = 0.15
RADIUS_RANGE = (0.04 * math.pi, 0.17 * math.pi)  # radians from the pole
SMEAR_CELL_COUNT = 16  # along each image axis
BLEND_EXPONENT = 6  # the image shows through only at the rim of the smear


class PoleParameters(NamedTuple):
    zenith_radius: Tensor  # radians; 0 leaves the pole as it is
    nadir_radius: Tensor
    is_black: Tensor


def sample_poles(sampler: ParameterSampler, probability_scale: Tensor) -> PoleParameters:
    is_smeared = sampler.sample_bool(SMEAR_PROBABILITY * probability_scale)

    def sample_radius() -> Tensor:
        is_affected = is_smeared & sampler.sample_bool(PER_POLE_PROBABILITY)
        return torch.where(is_affected, sampler.sample_uniform(*RADIUS_RANGE), 0)

    return PoleParameters(
        zenith_radius=sample_radius(),
        nadir_radius=sample_radius(),
        is_black=sampler.sample_bool(BLACK_PROBABILITY),
    )


def smear_poles(image: Tensor, parameters: PoleParameters, grid: PixelGrid) -> Tensor:
    height, width = image.shape[2:]
    cell_size = (height // SMEAR_CELL_COUNT, width // SMEAR_CELL_COUNT)
    smear = resize_like(F.avg_pool2d(image, cell_size), image)
    radius = torch.where(grid.latitude > 0, parameters.zenith_radius, parameters.nadir_radius)
    pole_distance = math.pi / 2 - grid.latitude.abs()
    relative_distance = (pole_distance / (radius + 1e-6)).clamp(max=1)
    fill = torch.lerp(smear.mean(3, keepdim=True), smear, relative_distance)
    fill = torch.lerp(fill, image, relative_distance**BLEND_EXPONENT)
    fill = torch.where(parameters.is_black, 0, fill)
    return torch.where(relative_distance < 1, fill, image)
