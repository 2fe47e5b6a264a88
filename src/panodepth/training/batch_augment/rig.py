"""A tripod, a hand, a logo or a car's roof at the nadir. The targets stay those of the ground."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ..batch import Batch
from ..pixel_grid import PixelGrid
from .operations import resize_like
from .sampling import ParameterSampler

RIG_PROBABILITY = 0.35
VEHICLE_HEIGHT_RANGE = (1.9, 3.2)  # meters; outdoors, a camera this high is on a car
TRIPOD_PROBABILITY = 0.5
LOGO_PROBABILITY = 0.25  # the remaining rigs are hands


class RigParameters(NamedTuple):
    """The outline is a disk with lobes: three for a tripod and one for a hand. A logo is round."""

    is_enabled: Tensor
    heading: Tensor  # radians
    disk_radius: Tensor  # degrees from the nadir
    lobe_count: Tensor
    lobe_length: Tensor  # degrees
    lobe_exponent: Tensor  # a higher one gives narrower lobes
    roof_half_width: Tensor  # relative to the camera's height above the roof
    roof_aspect: Tensor  # width over length
    texture: Tensor  # (B, 3, rows, columns)


def sample_rig(sampler: ParameterSampler, probability_scale: Tensor) -> RigParameters:
    uniform = sampler.sample_uniform
    kind_draw = uniform(0, 1)
    is_tripod = kind_draw < TRIPOD_PROBABILITY
    is_logo = kind_draw > 1 - LOGO_PROBABILITY
    lobe_length = torch.where(is_tripod, uniform(8, 25), uniform(10, 35))
    color = uniform(0, 1) ** 2 + sampler.sample_normal(0.06, shape=(3, 1, 1))
    return RigParameters(
        is_enabled=sampler.sample_bool(RIG_PROBABILITY * probability_scale),
        heading=uniform(0, 2 * math.pi),
        disk_radius=uniform(3, 14) + torch.where(is_logo, uniform(0, 14), 0),
        lobe_count=torch.where(is_tripod, 3.0, 1.0),
        lobe_length=torch.where(is_logo, 0, lobe_length),
        lobe_exponent=torch.where(is_tripod, uniform(8, 60), uniform(2, 8)),
        roof_half_width=uniform(0.6, 1.3),
        roof_aspect=uniform(0.4, 0.7),
        texture=(color + sampler.sample_normal(0.08, shape=(1, 10, 12))).clamp(0, 1),
    )


def draw_rig(image: Tensor, targets: Batch, parameters: RigParameters, grid: PixelGrid) -> Tensor:
    angle = grid.longitude + parameters.heading
    lobes = F.relu((parameters.lobe_count * angle).cos()) ** parameters.lobe_exponent
    mount_radius = parameters.disk_radius + parameters.lobe_length * lobes
    rectangle_norm = torch.maximum(angle.cos().abs() * parameters.roof_aspect, angle.sin().abs())
    roof_radius = torch.rad2deg(torch.atan(parameters.roof_half_width / rectangle_norm))
    radius = torch.where(_is_on_vehicle(targets.depth), roof_radius, mount_radius)
    nadir_distance = torch.rad2deg(grid.latitude) + 90
    rig_mask = parameters.is_enabled & (nadir_distance < radius)
    return torch.where(rig_mask, resize_like(parameters.texture, image), image)


def _is_on_vehicle(depth: Tensor) -> Tensor:
    min_height, max_height = VEHICLE_HEIGHT_RANGE
    nadir_depth = depth[:, -1, 0]
    has_sky = depth.isinf().any((1, 2))
    return (has_sky & (nadir_depth > min_height) & (nadir_depth < max_height)).view(-1, 1, 1, 1)
