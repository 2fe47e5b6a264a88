"""The operations that a decoder needs of the surface on which its features are defined."""

from typing import Protocol

from torch import Tensor, nn

from .equirectangular import EquirectangularSurface
from .mesh import MeshSurface


class Surface(Protocol):
    """A grid of cells. `height` is that of the equirectangular image of equal resolution."""

    channel_axis: int

    def create_conv(self, in_channels: int, out_channels: int, height: int) -> nn.Module:
        """Create a convolution over each cell and its neighbors."""

    def create_pointwise(self, in_channels: int, out_channels: int) -> nn.Module:
        """Create a linear layer that applies to each cell."""

    def create_image_to_surface(self, height: int) -> nn.Module:
        """Create a layer that samples (B, C, height, 2 * height) images onto the surface."""

    def create_surface_to_image(self, height: int) -> nn.Module:
        """Create a layer that samples the surface to (B, C, height, 2 * height) images."""

    def create_upsample(self, height: int) -> nn.Module:
        """Create a layer that interpolates from `height // 2` to `height`."""

    def max_pool(self, x: Tensor) -> Tensor:
        """Reduce each group of four cells to its maximum."""

    def space_to_depth(self, x: Tensor) -> Tensor:
        """Merge each group of four cells into one cell with four times the channels."""

    def depth_to_space(self, x: Tensor) -> Tensor:
        """Invert `space_to_depth`."""


SURFACES: dict[str, Surface] = {"mesh": MeshSurface(), "flat": EquirectangularSurface()}
