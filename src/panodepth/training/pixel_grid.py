"""The direction of each pixel, as tensors on the training device."""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from ..sphere.rays import compute_latitudes, compute_longitudes, compute_pixel_rays


class PixelGrid(NamedTuple):
    rays: Tensor  # (1, 3, H, W)
    latitude: Tensor  # (H, 1) radians
    longitude: Tensor  # (W,) radians


@cache
@torch.inference_mode(False)  # a grid that validation creates must also serve training
def get_pixel_grid(height: int, device: torch.device) -> PixelGrid:
    rays = torch.from_numpy(compute_pixel_rays(height)).permute(2, 0, 1).contiguous()
    return PixelGrid(
        rays=rays[None].to(device),
        latitude=torch.tensor(
            compute_latitudes(height)[:, None], dtype=torch.float32, device=device
        ),
        longitude=torch.tensor(compute_longitudes(2 * height), dtype=torch.float32, device=device),
    )
