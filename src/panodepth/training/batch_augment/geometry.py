"""Rotation, mirroring and horizontal stretch of the scene, resampled to the network's size."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...models.outputs import normalize_channels
from ...sphere.rotation import rotation
from ..batch import Batch
from ..pixel_grid import PixelGrid
from .operations import apply_matrix, pad_seam
from .sampling import ParameterSampler

SLIGHT_TILT_SIGMA = 0.035  # radians; the error that remains after leveling
MODERATE_TILT_RANGE = (0.05, 0.6)  # radians; a camera in the hand
STEEP_TILT = 0.17  # radians; prediction levels such an image first, so its depth matters less
STEEP_TILT_LOSS_WEIGHT = 0.3
SEAM_PADDING = 4  # columns; covers the bicubic kernel
MAX_INTERPOLATION_STEP = 0.015  # in log depth; a larger change means that an edge was blended


class Stretch(NamedTuple):
    probability: float
    max_log_factor: float  # along each of two horizontal axes


LABELED_STRETCH = Stretch(probability=0.35, max_log_factor=0.11)
PHOTO_STRETCH = Stretch(probability=0.7, max_log_factor=0.16)  # few photos are shown many times


class GeometryParameters(NamedTuple):
    output_to_source: Tensor  # (B, 3, 3) maps points of the augmented scene to the source scene
    loss_weight: Tensor  # (B,)


def sample_geometry(
    sampler: ParameterSampler,
    tilt_probabilities: Sequence[float],
    stretch: Stretch,
    source_width: int,
) -> GeometryParameters:
    """`tilt_probabilities` are those of no tilt, a slight one, a moderate one and any rotation."""
    tilt = _sample_tilt(sampler, tilt_probabilities)
    tilt_axis = sampler.sample_uniform(0, 2 * math.pi, shape=())
    # With yaws by whole columns, a level and unstretched image is not blurred by interpolation.
    column_angle = 2 * math.pi / source_width
    yaw = sampler.sample_integer(source_width, shape=()).double() * column_angle
    stretch_axis = sampler.sample_integer(source_width, shape=()).double() * column_angle
    scaling = torch.diag_embed(_sample_axis_scales(sampler, stretch)).double()
    source_to_output = (
        _compute_rotations(tilt_axis, roll=tilt)
        @ _compute_rotations(yaw - tilt_axis)
        @ scaling
        @ _compute_rotations(stretch_axis)
    )
    return GeometryParameters(
        output_to_source=source_to_output.inverse().float().contiguous(),
        loss_weight=torch.where(tilt > STEEP_TILT, STEEP_TILT_LOSS_WEIGHT, 1.0),
    )


def warp_batch(source: Batch, parameters: GeometryParameters, grid: PixelGrid) -> Batch:
    """Return the transformed scenes at the size of `grid`, which may differ from `source`'s."""
    source_rays = apply_matrix(parameters.output_to_source, grid.rays)
    coordinates = _rays_to_coordinates(source_rays, source_width=source.depth.shape[2])
    # Downsampling keeps an image sharp; at the same size, only bicubic interpolation does.
    is_downsampled = source.depth.shape[1] > grid.rays.shape[2]
    image = _sample_maps(source.image, coordinates, "bilinear" if is_downsampled else "bicubic")
    ray_length = source_rays.square().sum(1).sqrt()
    normal_matrix = parameters.output_to_source.mT  # the inverse transpose of the scene's transform
    normals = apply_matrix(normal_matrix, _sample_maps(source.normals, coordinates, "nearest"))
    up = apply_matrix(normal_matrix, source.up[..., None, None])
    return Batch(
        image=image,
        depth=_sample_depth(source.depth, coordinates) / ray_length,
        normals=normalize_channels(normals),
        up=normalize_channels(up).flatten(1),
        loss_weight=parameters.loss_weight,
    )


def _sample_tilt(sampler: ParameterSampler, probabilities: Sequence[float]) -> Tensor:
    slight = sampler.sample_normal(SLIGHT_TILT_SIGMA, shape=()).abs()
    moderate = sampler.sample_uniform(*MODERATE_TILT_RANGE, shape=())
    arbitrary = sampler.sample_uniform(-1, 1, shape=()).acos()  # uniform on the sphere
    level = torch.zeros_like(slight)
    return sampler.choose_option([level, slight, moderate, arbitrary], probabilities)


def _sample_axis_scales(sampler: ParameterSampler, stretch: Stretch) -> Tensor:
    """(B, 3) factors. A negative one mirrors the scene; heights never change."""
    log_factors = sampler.sample_uniform(-1, 1, shape=(2,)) * stretch.max_log_factor
    is_stretched = sampler.sample_bool(stretch.probability, shape=(1,))
    x_scale, y_scale = torch.where(is_stretched, log_factors.exp(), 1).unbind(1)
    is_mirrored = sampler.sample_bool(0.5, shape=())
    y_scale = torch.where(is_mirrored, -y_scale, y_scale)
    return torch.stack([x_scale, y_scale, torch.ones_like(x_scale)], dim=1)


def _compute_rotations(yaw: Tensor, roll: Tensor | None = None) -> Tensor:
    """(B,) angles -> (B, 3, 3) float64 matrices."""
    if roll is None:
        roll = torch.zeros_like(yaw)
    angles = zip(yaw.tolist(), roll.tolist(), strict=True)
    matrices = [rotation(yaw=yaw_angle, roll=roll_angle) for yaw_angle, roll_angle in angles]
    return torch.from_numpy(np.stack(matrices))


def _rays_to_coordinates(rays: Tensor, source_width: int) -> Tensor:
    """(B, 3, H, W) rays -> (B, H, W, 2) `grid_sample` coordinates in the padded source."""
    x, y, z = rays.unbind(1)
    longitude = torch.atan2(-y, x)
    latitude = torch.atan2(z, torch.hypot(x, y))
    unpadded_fraction = source_width / (source_width + 2 * SEAM_PADDING)
    return torch.stack([longitude / math.pi * unpadded_fraction, -2 * latitude / math.pi], dim=-1)


def _sample_maps(maps: Tensor, coordinates: Tensor, mode: str) -> Tensor:
    padded = pad_seam(maps, SEAM_PADDING)
    return F.grid_sample(padded, coordinates, mode, padding_mode="border", align_corners=False)


def _sample_depth(depth: Tensor, coordinates: Tensor) -> Tensor:
    """Interpolate on smooth surfaces. At edges, sky and holes, take the nearest pixel."""
    log_depth = depth[:, None].log()
    nearest = _sample_maps(log_depth, coordinates, "nearest")
    interpolated = _sample_maps(log_depth, coordinates, "bilinear")
    is_smooth = (interpolated - nearest).abs() < MAX_INTERPOLATION_STEP  # false for inf and NaN
    return torch.where(is_smooth, interpolated, nearest)[:, 0].exp()
