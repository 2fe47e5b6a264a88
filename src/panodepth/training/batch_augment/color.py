"""Exposure, white balance, saturation and tone curve."""

from typing import NamedTuple

import torch
from torch import Tensor

from .operations import apply_matrix, resize_like
from .sampling import ParameterSampler

GRAYSCALE_PROBABILITY = 0.03
CHANNEL_SHUFFLE_PROBABILITY = 0.06
GAIN_FIELD_PROBABILITY = 0.5
GAIN_FIELD_SIZE = (4, 8)  # rows and columns; broad patches of light and shade


class ColorParameters(NamedTuple):
    matrix: Tensor  # (B, 3, 3)
    log_gain_field: Tensor  # (B, 3, rows, columns)
    gamma: Tensor
    contrast: Tensor


def sample_colors(sampler: ParameterSampler) -> ColorParameters:
    brightness_field = sampler.sample_normal(0.12, shape=(1, *GAIN_FIELD_SIZE))
    tint_field = sampler.sample_normal(0.025, shape=(3, *GAIN_FIELD_SIZE))
    has_gain_field = sampler.sample_bool(GAIN_FIELD_PROBABILITY)
    return ColorParameters(
        matrix=_sample_color_matrix(sampler),
        log_gain_field=torch.where(has_gain_field, brightness_field + tint_field, 0),
        gamma=sampler.sample_normal(0.18).exp(),
        contrast=sampler.sample_normal(0.25).clamp(-0.4, 0.8),
    )


def adjust_colors(image: Tensor, parameters: ColorParameters) -> Tensor:
    image = image * resize_like(parameters.log_gain_field, image).exp()
    image = apply_matrix(parameters.matrix, image).clamp(1e-4, 1) ** parameters.gamma
    s_curve = image * (1 - image) * (2 * image - 1)
    return image + parameters.contrast * s_curve


def _sample_color_matrix(sampler: ParameterSampler) -> Tensor:
    is_grayscale = sampler.sample_bool(GRAYSCALE_PROBABILITY, shape=(1, 1))
    saturation = torch.where(is_grayscale, 0, sampler.sample_uniform(0.5, 1.4, shape=(1, 1)))
    matrix = saturation * torch.eye(3) + (1 - saturation) / 3
    is_shuffled = sampler.sample_bool(CHANNEL_SHUFFLE_PROBABILITY, shape=(1, 1))
    channel_order = sampler.rng.permutation(3).tolist()
    matrix = torch.where(is_shuffled, matrix[:, channel_order], matrix)
    log_exposure = sampler.sample_normal(0.14, shape=(1, 1))
    log_white_balance = sampler.sample_normal(0.04, shape=(3, 1))
    return matrix * (log_exposure + log_white_balance).exp()
