"""Blur or sharpening, low resolution, sensor noise and 8-bit quantization."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from .operations import pad_seam, resize_like
from .sampling import ParameterSampler

BLUR_PROBABILITY = 0.55
LOW_RESOLUTION_PROBABILITY = 0.15
NOISE_PROBABILITY = 0.4
MAX_NOISE_SIGMA = 0.022
LARGE_INPUT_HEIGHT = 384  # rows; a network this large meets more photos below its resolution


class DegradationParameters(NamedTuple):
    blur_amount: Tensor  # a negative one sharpens
    is_low_resolution: Tensor
    noise_sigma: Tensor


def sample_degradation(
    sampler: ParameterSampler, resolution_sampler: ParameterSampler
) -> DegradationParameters:
    """The resolution has its own sampler, because twins share it."""
    is_blurred = sampler.sample_bool(BLUR_PROBABILITY)
    is_noisy = sampler.sample_bool(NOISE_PROBABILITY)
    return DegradationParameters(
        blur_amount=torch.where(is_blurred, sampler.sample_uniform(-0.9, 1), 0),
        is_low_resolution=resolution_sampler.sample_bool(LOW_RESOLUTION_PROBABILITY),
        noise_sigma=torch.where(is_noisy, sampler.sample_uniform(0, MAX_NOISE_SIGMA), 0),
    )


def degrade_image(image: Tensor, parameters: DegradationParameters, noise: Tensor) -> Tensor:
    """`noise` is an (H, W) field of standard normal values."""
    scale = 2 / 3 if image.shape[2] >= LARGE_INPUT_HEIGHT else 3 / 4
    low_resolution = resize_like(F.interpolate(image, scale_factor=scale, mode="bilinear"), image)
    image = torch.lerp(image, _blur_image(image), parameters.blur_amount)
    image = torch.where(parameters.is_low_resolution, low_resolution, image)
    image = (image + parameters.noise_sigma * noise).clamp(0, 1)
    return (image * 255).round() / 255


def _blur_image(image: Tensor) -> Tensor:
    """Apply the 3x3 binomial filter, across the seam too."""
    padded = F.pad(pad_seam(image, 1), (0, 0, 1, 1), mode="replicate")
    vertical_sums = padded[:, :, :-2] + 2 * padded[:, :, 1:-1] + padded[:, :, 2:]
    return (vertical_sums[..., :-2] + 2 * vertical_sums[..., 1:-1] + vertical_sums[..., 2:]) / 16
