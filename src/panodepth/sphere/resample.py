"""Sampling and padding of equirectangular images, continuous across the seam and the poles.

These samplers take rays of any shape and images of any type, and expose their indices and weights,
from which the mesh layers are built. For image-to-image resampling, `warp` is a faster path through
OpenCV, which is tested against them.
"""

import numpy as np

from .rays import rays_to_pixels
from .window import FULL_SPHERE, Window

# The four pixels around a point, relative to the top left pixel.
CORNER_ROW_OFFSETS = np.array([0, 0, 1, 1])
CORNER_COLUMN_OFFSETS = np.array([0, 1, 0, 1])


def compute_flat_index(row: np.ndarray, column: np.ndarray, height: int, width: int) -> np.ndarray:
    """Return the row-major index of integer coordinates, which may be past the seam or a pole."""
    is_above = row < 0
    is_below = row >= height
    row = np.select([is_above, is_below], [-1 - row, 2 * height - 1 - row], default=row)
    column = np.where(is_above | is_below, column + width // 2, column)
    return row * width + column % width


def compute_bilinear_weights(
    rays: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (..., 4) row-major pixel indices and float32 weights for (..., 3) rays."""
    row, column = rays_to_pixels(rays[..., None, :], height, width)  # (..., 1) each
    corner_rows = np.floor(row) + CORNER_ROW_OFFSETS
    corner_columns = np.floor(column) + CORNER_COLUMN_OFFSETS
    weights = (1 - np.abs(row - corner_rows)) * (1 - np.abs(column - corner_columns))
    indices = compute_flat_index(
        corner_rows.astype(np.int64), corner_columns.astype(np.int64), height=height, width=width
    )
    return indices, weights.astype(np.float32)


def sample_bilinear(image: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Interpolate an (H, W, C) full panorama along (..., 3) rays. Return (..., C) floats."""
    height, width, channel_count = image.shape
    indices, weights = compute_bilinear_weights(rays, height, width)
    corner_values = image.reshape(-1, channel_count)[indices]  # (..., 4, C)
    return np.einsum("...kc,...k->...c", corner_values, weights)


def sample_nearest(image: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Return the (..., *C) pixels of an (H, W, *C) full panorama that (..., 3) rays hit.

    Use it for depth, which must not be interpolated across edges.
    """
    height, width = image.shape[:2]
    row, column = rays_to_pixels(rays, height, width)
    nearest_row = np.rint(row).astype(np.int64).clip(0, height - 1)
    nearest_column = np.rint(column).astype(np.int64) % width
    return image[nearest_row, nearest_column]


def subsample_image(image: np.ndarray, stride: int) -> np.ndarray:
    """Return a view of the center pixel of each `stride` by `stride` block."""
    return image[stride // 2 :: stride, stride // 2 :: stride]


def pad_equirectangular(image: np.ndarray, margin: int, window: Window = FULL_SPHERE) -> np.ndarray:
    """Pad an (H, W, *C) image by `margin` pixels on each side, for use with planar filters.

    A full panorama continues across the seam and the poles. A partial one continues across the seam
    if its `window` wraps horizontally, and repeats its border pixels elsewhere.
    """
    if window != FULL_SPHERE:
        channel_padding = [(0, 0)] * (image.ndim - 2)
        padded = np.pad(image, [(margin, margin), (0, 0), *channel_padding], mode="edge")
        column_padding = [(0, 0), (margin, margin), *channel_padding]
        return np.pad(padded, column_padding, mode="wrap" if window.wraps_horizontally else "edge")
    half_width = image.shape[1] // 2
    top = np.roll(image[:margin][::-1], half_width, axis=1)
    bottom = np.roll(image[-margin:][::-1], half_width, axis=1)
    padded = np.concatenate([top, image, bottom])
    return np.concatenate([padded[:, -margin:], padded, padded[:, :margin]], axis=1)
