"""Layers on the icosphere. Features are (faces, batch, channels), so a gather copies whole rows.

A stencil is an (F, 4) table of each face's own index and the indices of its three neighbors.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..sphere import icosphere
from ..sphere.resample import compute_bilinear_weights
from .sparse_resample import SparseResample

STENCIL_SIZE = 4
CHILD_COUNT = 4  # faces into which the next level subdivides a face
TILE_ROW_COUNT = 8192  # rows gathered at a time on a CPU: few enough to stay in its cache
CORNER_CHILD_WEIGHTS = (0.5, 0.25, 0.25)  # of its parent, and of the two faces at that corner


def height_to_level(height: int) -> int:
    """Return the level whose faces are as large as the equator's pixels in an image of `height`."""
    return height.bit_length() - 3


@cache
def get_cached_stencil(level: int) -> Tensor:
    return _neighbors_to_stencil(icosphere.neighbours(level))


def _neighbors_to_stencil(neighbors: np.ndarray) -> Tensor:
    faces = np.arange(len(neighbors))
    return torch.from_numpy(np.column_stack([faces, neighbors])).int()


def gather_stencil(x: Tensor, stencil: Tensor) -> Tensor:
    """Concatenate the (F, B, C) features at each row of a (G, 4) `stencil`, giving (G, B, 4C)."""
    rows = x.index_select(0, stencil.flatten())  # (4G, B, C)
    if x.shape[1] == 1:  # avoid the transposition, for which ONNX Runtime would copy the tensor
        return rows.view(len(stencil), 1, -1)
    grouped = rows.unflatten(0, stencil.shape)  # (G, 4, B, C)
    return grouped.transpose(1, 2).flatten(2)


class TiledConv(torch.autograd.Function):
    """`gather_stencil(x, stencil) @ weight`. Adjacency is symmetric, so backward gathers too."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, stencil: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight, stencil)
        output = x.new_empty(*x.shape[:2], weight.shape[1])
        for tile in _list_tiles(x):
            torch.matmul(gather_stencil(x, stencil[tile]), weight.to(x.dtype), out=output[tile])
        return output

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight, stencil = ctx.saved_tensors
        transposed_weight = _transpose_blocks(weight).to(x.dtype)
        grad_input = x.new_empty(x.shape)
        grad_transposed_weight = torch.zeros_like(transposed_weight, dtype=weight.dtype)
        grad_output = grad_output.contiguous()
        for tile in _list_tiles(x):
            gathered = gather_stencil(grad_output, stencil[tile])
            torch.matmul(gathered, transposed_weight, out=grad_input[tile])
            grad_transposed_weight += gathered.flatten(0, 1).T @ x[tile].flatten(0, 1)
        return grad_input, _transpose_blocks(grad_transposed_weight), None


def _list_tiles(x: Tensor) -> list[slice]:
    face_count, batch_size = x.shape[:2]
    tile_size = max(1, TILE_ROW_COUNT // batch_size) if x.is_cpu else face_count
    return [slice(start, start + tile_size) for start in range(0, face_count, tile_size)]


def _transpose_blocks(weight: Tensor) -> Tensor:
    """Transpose the matrix of each stencil entry: (4M, N) to (4N, M)."""
    blocks = weight.unflatten(0, (STENCIL_SIZE, -1))
    return blocks.transpose(1, 2).flatten(0, 1)


class MeshPointwise(nn.Module):
    """A linear layer on each face. Its `weight` is (in_channels, out_channels)."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        weight = torch.empty(in_channels, out_channels).uniform_(-1, 1) / in_channels**0.5
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(out_channels))

    def forward(self, x: Tensor) -> Tensor:
        rows = torch.addmm(self.bias, x.flatten(0, 1), self.weight)
        return rows.unflatten(0, x.shape[:2])


class MeshConv(MeshPointwise):
    """A convolution with one matrix for a face and one for each of its three neighbors.

    Without `cache_adjacency`, each call recomputes the neighbors, as in the paper's ablation.
    """

    stencil: Tensor

    def __init__(
        self, in_channels: int, out_channels: int, level: int, *, cache_adjacency: bool = True
    ) -> None:
        super().__init__(STENCIL_SIZE * in_channels, out_channels)
        self.level = level
        self.cache_adjacency = cache_adjacency
        self.register_buffer("stencil", get_cached_stencil(level), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        stencil = self.stencil
        if torch.compiler.is_compiling():  # or exporting
            return super().forward(gather_stencil(x, stencil))
        if not self.cache_adjacency:
            neighbors = icosphere.neighbours.__wrapped__(self.level)
            stencil = _neighbors_to_stencil(neighbors).to(x.device)
        if torch.is_autocast_enabled(x.device.type):
            x = x.to(torch.get_autocast_dtype(x.device.type))
        return TiledConv.apply(x, self.weight, stencil) + self.bias.to(x.dtype)


class MeshBatchNorm(nn.BatchNorm1d):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, 1)).view_as(x)


class ImageToMesh(nn.Module):
    """Samples (B, C, height, 2 * height) images bilinearly at the face centers of `level`."""

    def __init__(self, level: int, height: int) -> None:
        super().__init__()
        centers = icosphere.compute_face_centers(level)
        indices, weights = compute_bilinear_weights(centers, height, 2 * height)
        self.resample = SparseResample(indices, weights)

    def forward(self, x: Tensor) -> Tensor:
        pixels = x.permute(2, 3, 0, 1).flatten(0, 1)  # (H * W, B, C)
        return self.resample(pixels)


class MeshToImage(nn.Module):
    """Interpolates the faces of `level` to (B, C, height, 2 * height) images."""

    def __init__(self, level: int, height: int) -> None:
        super().__init__()
        indices, weights = icosphere.compute_mesh_to_image_weights(level, height)
        self.resample = SparseResample(
            indices.reshape(-1, STENCIL_SIZE), weights.reshape(-1, STENCIL_SIZE)
        )
        self.height = height

    def forward(self, x: Tensor) -> Tensor:
        pixels = self.resample(x).permute(1, 2, 0)  # (B, C, H * W)
        return pixels.unflatten(2, (self.height, -1))


def create_mesh_upsample(level: int) -> SparseResample:
    """Create a layer that interpolates from `level - 1` to `level`.

    A corner child blends its parent with the two faces at that corner. The central child, which is
    the last, copies its parent.
    """
    neighbors = icosphere.neighbours(level - 1)
    parents = np.arange(len(neighbors))[:, None]
    corner_sources = [np.hstack([parents, np.delete(neighbors, edge, axis=1)]) for edge in range(3)]
    central_sources = parents.repeat(3, axis=1)
    indices = np.stack([*corner_sources, central_sources], axis=1).reshape(-1, 3)
    return SparseResample(indices, np.broadcast_to(CORNER_CHILD_WEIGHTS, indices.shape))


@dataclass
class MeshSurface:
    """A `Surface` whose cells are the icosphere's faces."""

    cache_adjacency: bool = True
    channel_axis: int = -1

    def create_conv(self, in_channels: int, out_channels: int, height: int) -> nn.Module:
        level = height_to_level(height)
        return MeshConv(in_channels, out_channels, level, cache_adjacency=self.cache_adjacency)

    def create_pointwise(self, in_channels: int, out_channels: int) -> nn.Module:
        return MeshPointwise(in_channels, out_channels)

    def create_image_to_surface(self, height: int) -> nn.Module:
        return ImageToMesh(height_to_level(height), height)

    def create_surface_to_image(self, height: int) -> nn.Module:
        return MeshToImage(height_to_level(height), height)

    def create_upsample(self, height: int) -> nn.Module:
        return create_mesh_upsample(height_to_level(height))

    def max_pool(self, x: Tensor) -> Tensor:
        return x.unflatten(0, (-1, CHILD_COUNT)).amax(1)

    def space_to_depth(self, x: Tensor) -> Tensor:
        children = x.unflatten(0, (-1, CHILD_COUNT))  # (F / 4, 4, B, C)
        return children.transpose(1, 2).flatten(2)

    def depth_to_space(self, x: Tensor) -> Tensor:
        children = x.unflatten(2, (CHILD_COUNT, -1))  # (F, B, 4, C / 4)
        return children.transpose(1, 2).flatten(0, 1)
