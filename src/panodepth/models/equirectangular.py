"""Layers on the equirectangular grid, which wraps at the seam. Features are (B, C, H, W)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class CircularPad(torch.autograd.Function):
    """Pads each side with the column across the seam. Autograd's own backward is far slower."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        return torch.cat([x[..., -1:], x, x[..., :1]], -1)

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> Tensor:
        grad_input = grad_output[..., 1:-1].clone()
        grad_input[..., 0] += grad_output[..., -1]
        grad_input[..., -1] += grad_output[..., 0]
        return grad_input


class CircularConv2d(nn.Conv2d):
    """A 3x3 convolution with circular padding at the seam and zero padding at the poles."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, kernel_size=3, padding=(1, 0))

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(CircularPad.apply(x))


class CircularUpsample(nn.Module):
    """Doubles the height and the width, interpolating bilinearly across the seam."""

    def forward(self, x: Tensor) -> Tensor:
        padded = F.interpolate(CircularPad.apply(x), scale_factor=2, mode="bilinear")
        return padded[..., 2:-2]


class EquirectangularSurface:
    """A `Surface` whose cells are pixels."""

    channel_axis = 1

    def create_conv(self, in_channels: int, out_channels: int, height: int) -> nn.Module:
        return CircularConv2d(in_channels, out_channels)

    def create_pointwise(self, in_channels: int, out_channels: int) -> nn.Module:
        return nn.Conv2d(in_channels, out_channels, kernel_size=1)

    def create_image_to_surface(self, height: int) -> nn.Module:
        return nn.Identity()

    def create_surface_to_image(self, height: int) -> nn.Module:
        return nn.Identity()

    def create_upsample(self, height: int) -> nn.Module:
        return CircularUpsample()

    def max_pool(self, x: Tensor) -> Tensor:
        return F.max_pool2d(x, 2)

    def space_to_depth(self, x: Tensor) -> Tensor:
        return F.pixel_unshuffle(x, 2)

    def depth_to_space(self, x: Tensor) -> Tensor:
        return F.pixel_shuffle(x, 2)
