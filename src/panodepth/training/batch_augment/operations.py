"""Tensor operations that several stages use."""

import torch
from torch import Tensor
from torch.nn import functional as F


def apply_matrix(matrix: Tensor, vectors: Tensor) -> Tensor:
    """Multiply (B or 1, 3, H, W) `vectors` by a (B, 3, 3) `matrix`.

    The products are elementwise, because a GPU rounds a matrix product to TF32.
    """
    x, y, z = vectors.split(1, dim=1)
    x_column, y_column, z_column = matrix[..., None, None].unbind(2)
    return x_column * x + y_column * y + z_column * z


def pad_seam(maps: Tensor, column_count: int) -> Tensor:
    """Extend (..., W) `maps` circularly by `column_count` columns on each side."""
    return torch.cat([maps[..., -column_count:], maps, maps[..., :column_count]], dim=-1)


def resize_like(maps: Tensor, image: Tensor) -> Tensor:
    return F.interpolate(maps, image.shape[2:], mode="bilinear")
