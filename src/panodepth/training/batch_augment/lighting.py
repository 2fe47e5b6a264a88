"""Other light: local contrast, a lamp at the camera indoors, and a town's night sky outdoors."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ..batch import Batch
from ..pixel_grid import PixelGrid
from .operations import resize_like
from .sampling import ParameterSampler

LOCAL_CONTRAST_PROBABILITY = 0.5
LOCAL_CONTRAST_CELL = 16  # pixels
HEADLAMP_PROBABILITY = 0.2
NIGHT_PROBABILITY = 0.15
MIN_NIGHT_SKY_FRACTION = 0.02
SODIUM_LIGHT_PROBABILITY = 0.65
SODIUM_LIGHT_ABSORPTION = (0.0, 0.45, 1.0)  # of red, green and blue; what remains is orange
DISPLAY_GAMMA = 2.2
HOLE_DEPTH = 2.0  # meters; the headlamp lights a pixel without depth as if it were this far
MIN_LIT_DEPTH = 0.05  # meters; bounds the headlamp's gain


class HeadlampParameters(NamedTuple):
    is_enabled: Tensor
    facing_exponent: Tensor
    falloff_exponent: Tensor
    ambient_light: Tensor
    gain: Tensor


class NightParameters(NamedTuple):
    is_enabled: Tensor
    tint: Tensor  # (B, 3, 1, 1)
    sky_brightness: Tensor
    surface_tint_exponent: Tensor
    cloud_field: Tensor  # (B, 1, rows, columns) coarse gains


def sample_local_contrast(sampler: ParameterSampler) -> Tensor:
    amount = sampler.sample_normal(0.3).clamp(-0.4, 0.8)
    return torch.where(sampler.sample_bool(LOCAL_CONTRAST_PROBABILITY), amount, 0)


def adjust_local_contrast(image: Tensor, amount: Tensor) -> Tensor:
    """Amplify or damp the difference from the local mean, as HDR tone mapping does."""
    local_mean = resize_like(F.avg_pool2d(image, LOCAL_CONTRAST_CELL), image)
    return (image + amount * (image - local_mean)).clamp(0, 1)


def sample_headlamp(sampler: ParameterSampler, probability_scale: Tensor) -> HeadlampParameters:
    return HeadlampParameters(
        is_enabled=sampler.sample_bool(HEADLAMP_PROBABILITY * probability_scale),
        facing_exponent=sampler.sample_uniform(0, 1),
        falloff_exponent=sampler.sample_uniform(1, 2),
        ambient_light=sampler.sample_uniform(0, 0.3),
        gain=sampler.sample_uniform(0.85, 1.4),
    )


def add_headlamp(
    image: Tensor, targets: Batch, parameters: HeadlampParameters, grid: PixelGrid
) -> Tensor:
    """Light scenes without sky from the camera, as on a robot or in a re-rendered scan."""
    depth = targets.depth[:, None]
    has_sky = depth.isinf().any((2, 3), keepdim=True)
    depth = torch.where(depth.isfinite(), depth, HOLE_DEPTH).clamp(min=MIN_LIT_DEPTH)
    cosine = (targets.normals * grid.rays).sum(1, keepdim=True).abs().nan_to_num(1)
    light = (cosine + 1e-3) ** parameters.facing_exponent / depth**parameters.falloff_exponent
    light = light / light.mean((2, 3), keepdim=True) + parameters.ambient_light
    gain = light ** (1 / DISPLAY_GAMMA) * parameters.gain
    return torch.where(parameters.is_enabled & ~has_sky, image * gain, image)


def sample_night(sampler: ParameterSampler, probability_scale: Tensor) -> NightParameters:
    absorption = torch.where(
        sampler.sample_bool(SODIUM_LIGHT_PROBABILITY),
        torch.tensor(SODIUM_LIGHT_ABSORPTION).view(3, 1, 1),
        sampler.sample_uniform(0, 1, shape=(3, 1, 1)),
    )
    cloud_contrast = sampler.sample_uniform(0, 0.15)
    return NightParameters(
        is_enabled=sampler.sample_bool(NIGHT_PROBABILITY * probability_scale),
        tint=1 - absorption * sampler.sample_uniform(0.1, 0.6),
        sky_brightness=sampler.sample_uniform(0.08, 0.6),
        surface_tint_exponent=sampler.sample_uniform(0, 1),
        cloud_field=1 + cloud_contrast * sampler.sample_normal(1, shape=(1, 14, 12)),
    )


def add_night_sky(image: Tensor, targets: Batch, parameters: NightParameters) -> Tensor:
    """Replace the sky by clouds lit from below, which can match the buildings in color."""
    sky_mask = targets.depth[:, None].isinf()
    sky_fraction = sky_mask.float().mean((2, 3), keepdim=True)
    gray = image.mean(1, keepdim=True)
    mean_sky_gray = (gray * sky_mask).mean((2, 3), keepdim=True) / (sky_fraction + 1e-6)
    clouds = resize_like(parameters.cloud_field, image) * gray / (mean_sky_gray + 0.02)
    sky = clouds * parameters.sky_brightness * parameters.tint
    surfaces = image * parameters.tint**parameters.surface_tint_exponent
    is_night = parameters.is_enabled & (sky_fraction > MIN_NIGHT_SKY_FRACTION)
    return torch.where(is_night, torch.where(sky_mask, sky, surfaces), image)
