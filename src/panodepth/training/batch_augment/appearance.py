"""The stages after the geometric ones, in the order in which light passes through a camera."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..batch import Batch, move_to_device
from ..pixel_grid import PixelGrid
from . import color, degradation, lighting, masking, poles, rig
from .sampling import ParameterSampler

PHOTO_ARTIFACT_SCALE = 0.4  # of the probabilities, since real photos have artifacts of their own


class AppearanceParameters(NamedTuple):
    local_contrast: Tensor
    headlamp: lighting.HeadlampParameters
    night: lighting.NightParameters
    colors: color.ColorParameters
    poles: poles.PoleParameters
    rig: rig.RigParameters
    degradation: degradation.DegradationParameters
    mask: masking.MaskParameters


def sample_appearance(
    scene_sampler: ParameterSampler,
    view_sampler: ParameterSampler,
    is_photo: Tensor,
    device: torch.device,
) -> AppearanceParameters:
    """Sample every stage's parameters, and move them to `device`.

    Args:
        scene_sampler: Gives a twin the values of its first view.
        view_sampler: Gives each sample its own values.
        is_photo: (B,) bool; true for pseudo-labeled photos.
    """
    scale = torch.where(is_photo, PHOTO_ARTIFACT_SCALE, 1.0).view(-1, 1, 1, 1)
    degradation_parameters = degradation.sample_degradation(view_sampler, scene_sampler)
    return AppearanceParameters(
        local_contrast=lighting.sample_local_contrast(scene_sampler).to(device),
        headlamp=move_to_device(lighting.sample_headlamp(scene_sampler, scale), device),
        night=move_to_device(lighting.sample_night(scene_sampler, scale), device),
        colors=move_to_device(color.sample_colors(view_sampler), device),
        poles=move_to_device(poles.sample_poles(scene_sampler, scale), device),
        rig=move_to_device(rig.sample_rig(scene_sampler, scale), device),
        degradation=move_to_device(degradation_parameters, device),
        mask=move_to_device(masking.sample_mask(scene_sampler), device),
    )


def apply_appearance(
    batch: Batch, parameters: AppearanceParameters, noise: Tensor, grid: PixelGrid
) -> Batch:
    """`noise` is an (H, W) field of standard normal values."""
    image = lighting.adjust_local_contrast(batch.image, parameters.local_contrast)
    image = lighting.add_headlamp(image, batch, parameters.headlamp, grid)
    image = lighting.add_night_sky(image, batch, parameters.night)
    image = color.adjust_colors(image, parameters.colors)
    image = poles.smear_poles(image, parameters.poles, grid)
    image = rig.draw_rig(image, batch, parameters.rig, grid)
    image = degradation.degrade_image(image, parameters.degradation, noise)
    return masking.mask_batch(batch._replace(image=image), parameters.mask, grid)
