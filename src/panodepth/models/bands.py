"""Latitude bands: fewer tokens per row towards the poles, where a row covers less of the sphere."""

import torch
from torch import Tensor

type Bands = tuple[tuple[int, int], ...]
"""From the zenith down: each band's token row count and horizontal downsampling factor."""


def count_rows(bands: Bands) -> int:
    return sum(row_count for row_count, _ in bands)


def list_band_shapes(bands: Bands) -> list[tuple[int, int]]:
    """Return the token row count and column count of each band."""
    full_column_count = 2 * count_rows(bands)
    return [(row_count, full_column_count // factor) for row_count, factor in bands]


def list_token_counts(bands: Bands) -> list[int]:
    return [row_count * column_count for row_count, column_count in list_band_shapes(bands)]


def grid_to_tokens(grid: Tensor, bands: Bands) -> Tensor:
    """Average a (rows, 2 * rows, C) grid within each token's columns, giving (N, C)."""
    strips = grid.split([row_count for row_count, _ in bands])
    tokens = []
    for strip, (_, factor) in zip(strips, bands, strict=True):
        grouped = strip.unflatten(1, (-1, factor))  # (rows, columns, factor, C)
        tokens.append(grouped.mean(2).flatten(0, 1))
    return torch.cat(tokens)


def upsample_width(x: Tensor, factor: int) -> Tensor:
    """Interpolate (B, H, W, C) linearly to (B, H, factor * W, C), across the seam too."""
    if factor == 1:
        return x
    left = x.roll(1, 2)
    right = x.roll(-1, 2)
    columns = []
    for index in range(factor):
        offset = (index + 0.5) / factor - 0.5  # from the center of the source column
        neighbor = left if offset < 0 else right
        columns.append(x + abs(offset) * (neighbor - x))
    return torch.stack(columns, 3).flatten(2, 3)
