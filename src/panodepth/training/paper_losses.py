"""The losses of the SphereFusion and UBotNet papers. Targets follow the conventions of `Batch`."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ..models.ubotnet import MAX_DEPTH
from ..sphere import icosphere
from ..sphere.resample import sample_nearest

SPHEREFUSION_BERHU_THRESHOLD = 0.2  # meters
UBOTNET_BERHU_FRACTION = 0.2  # the threshold, relative to the batch's largest error
MIN_BERHU_THRESHOLD = 1e-6  # avoids a division by zero if every error is zero
ICOSAHEDRON_FACE_COUNT = 20  # each subdivision level has four times as many


def compute_berhu_loss(error: Tensor, threshold: Tensor | float) -> Tensor:
    """The reverse Huber loss of each element: L1 below `threshold`, and quadratic above it."""
    absolute_error = error.abs()
    quadratic_loss = (absolute_error**2 + threshold**2) / (2 * threshold)
    return torch.where(absolute_error < threshold, absolute_error, quadratic_loss)


def compute_spherefusion_losses(
    mesh_depths: Sequence[Tensor], target_depth: Tensor
) -> dict[str, Tensor]:
    """Return the mean BerHu loss of each mesh level, under the key `level<N>`.

    Args:
        mesh_depths: For each level, the predicted (faces, B) meters.
        target_depth: (B, H, W) meters. A face's target is the pixel that contains its center.
    """
    height = target_depth.shape[1]
    target_pixels = target_depth.flatten(1).T  # (H * W, B)
    terms = {}
    for predicted in mesh_depths:
        level = (len(predicted) // ICOSAHEDRON_FACE_COUNT).bit_length() // 2
        target = target_pixels[_get_face_pixel_indices(level, height, target_depth.device)]
        valid_mask = target.isfinite()
        error = torch.where(valid_mask, predicted - target.nan_to_num(nan=0, posinf=0), 0)
        loss = compute_berhu_loss(error, SPHEREFUSION_BERHU_THRESHOLD)
        terms[f"level{level}"] = _compute_valid_mean(loss, valid_mask)
    return terms


def compute_ubotnet_losses(
    normalized_depth: Tensor, normal_colors: Tensor, *, target_depth: Tensor, target_normals: Tensor
) -> dict[str, Tensor]:
    """Return the BerHu loss of the depth and the L1 loss of the normals, by their log columns.

    Args:
        normalized_depth: The predicted (B, H, W) depth, divided by `MAX_DEPTH`. Sky is 1.
        normal_colors: The predicted (B, 3, H, W) normals, mapped to the range from 0 to 1.
        target_depth: (B, H, W) meters.
        target_normals: (B, 3, H, W) unit vectors.
    """
    depth_mask = ~target_depth.isnan()
    normalized_target = target_depth.nan_to_num(nan=0).clamp(max=MAX_DEPTH) / MAX_DEPTH
    depth_error = torch.where(depth_mask, normalized_depth - normalized_target, 0)
    max_error = depth_error.detach().abs().max()
    threshold = (UBOTNET_BERHU_FRACTION * max_error).clamp(min=MIN_BERHU_THRESHOLD)
    normal_mask = target_normals.isfinite()
    target_colors = (target_normals.nan_to_num() + 1) / 2
    color_error = torch.where(normal_mask, normal_colors - target_colors, 0)
    return {
        "depth": _compute_valid_mean(compute_berhu_loss(depth_error, threshold), depth_mask),
        "colours": _compute_valid_mean(color_error.abs(), normal_mask),
    }


def _compute_valid_mean(loss: Tensor, valid_mask: Tensor) -> Tensor:
    """`loss` must be zero outside `valid_mask`."""
    return loss.sum() / valid_mask.sum().clamp(min=1)


@cache
def _get_face_pixel_indices(level: int, height: int, device: torch.device) -> Tensor:
    """Return the flat index of the pixel that contains the center of each face of `level`."""
    pixel_indices = np.arange(2 * height**2).reshape(height, -1)
    face_pixel_indices = sample_nearest(pixel_indices, icosphere.compute_face_centers(level))
    return torch.from_numpy(face_pixel_indices).to(device)
