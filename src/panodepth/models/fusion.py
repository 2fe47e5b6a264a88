"""Modules that fuse the surface encoder's features with the image encoder's, on that surface."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .mesh import MeshBatchNorm, MeshSurface
from .surface import Surface

SQUEEZE_RATIO = 16  # of squeeze-and-excitation


class GateFuse(nn.Module):
    """`reset * surface_features + update * image_features`. Both gates read both inputs."""

    def __init__(self, surface: Surface, channels: int) -> None:
        super().__init__()
        self.channel_axis = surface.channel_axis
        self.reset = surface.create_pointwise(2 * channels, channels)
        self.update = surface.create_pointwise(2 * channels, channels)

    def forward(self, surface_features: Tensor, image_features: Tensor) -> Tensor:
        concatenated = torch.cat([surface_features, image_features], self.channel_axis)
        gated_surface = self.reset(concatenated).sigmoid() * surface_features
        gated_image = self.update(concatenated).sigmoid() * image_features
        return gated_surface + gated_image


class BiFuse(nn.Module):
    """Adds the convolved image features, weighted by a one-channel mask that reads both inputs."""

    def __init__(self, mesh: MeshSurface, channels: int, height: int) -> None:
        super().__init__()
        self.surface_conv = mesh.create_conv(channels, channels, height)
        self.image_conv = mesh.create_conv(channels, channels, height)
        self.mask = mesh.create_pointwise(2 * channels, 1)

    def forward(self, surface_features: Tensor, image_features: Tensor) -> Tensor:
        convolved_image = F.relu(self.image_conv(image_features))
        convolved_surface = F.relu(self.surface_conv(surface_features))
        mask = self.mask(torch.cat([convolved_surface, convolved_image], -1)).sigmoid()
        return surface_features + mask * convolved_image


class UniFuse(nn.Module):
    """Adds a residual to the image features, then applies squeeze-and-excitation to both inputs."""

    def __init__(self, mesh: MeshSurface, channels: int, height: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            mesh.create_pointwise(2 * channels, channels),
            MeshBatchNorm(channels),
            nn.ReLU(),
            mesh.create_conv(channels, channels, height),
            MeshBatchNorm(channels),
        )
        squeezed_channels = max(2, 2 * channels // SQUEEZE_RATIO)
        self.excite = nn.Sequential(
            mesh.create_pointwise(2 * channels, squeezed_channels),
            nn.ReLU(),
            mesh.create_pointwise(squeezed_channels, 2 * channels),
            nn.Sigmoid(),
        )
        self.proj = mesh.create_pointwise(2 * channels, channels)

    def forward(self, surface_features: Tensor, image_features: Tensor) -> Tensor:
        residual = self.residual(torch.cat([surface_features, image_features], -1))
        concatenated = torch.cat([surface_features, image_features + residual], -1)
        channel_weights = self.excite(concatenated.mean(0, keepdim=True))
        return F.relu(self.proj(concatenated * channel_weights))
