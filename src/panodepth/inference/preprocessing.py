"""Conversion of one eye's image to the network's input: a level, full sphere of fixed size."""

from functools import cache, cached_property

import cv2
import numpy as np

from ..sphere.rays import (
    angles_to_rays,
    compute_latitudes,
    compute_longitudes,
    get_cached_pixel_rays,
    wrap_angles,
)
from ..sphere.resample import subsample_image
from ..sphere.warp import EquirectangularWarp, resize_image
from ..sphere.window import FULL_SPHERE, Window

SUPERSAMPLING = 2  # rotating at this multiple of the network's size avoids blur
# For speed, a large image is subsampled before it is resized. Each resized pixel still averages at
# least this many source pixels per axis, which limits aliasing.
MIN_SAMPLES_PER_AXIS = 8
# Applies to a resized 0-to-255 mask: a pixel is valid only if 98% of its source pixels are valid.
VALID_MASK_THRESHOLD = 250

FILL_HEIGHT = 32  # rows of the grid on which fill colors are computed
FILL_SOFTENING = 0.002  # in 1 - cos(angle); the weight is nearly constant within about 3.6 degrees
FILL_FALLOFF_EXPONENT = 3


class PanoramaInput:
    """One eye's image, with the resized versions that the pipeline needs.

    Args:
        rgb: (H, W, 3) uint8.
        valid_mask: (H, W) bool, false at pixels to hide from the network; None if all are valid.
        window: The part of the sphere that `rgb` covers.
        network_height: The row count of the network's input.

    Attributes:
        coarse_rgb: `rgb` at the network's angular resolution. It covers only `window`.
        coarse_valid_mask: `valid_mask` at the size of `coarse_rgb`; never None.
    """

    def __init__(
        self, rgb: np.ndarray, valid_mask: np.ndarray | None, window: Window, network_height: int
    ) -> None:
        self.rgb = rgb
        self.valid_mask = valid_mask
        self.window = window
        self.network_height = network_height
        self.coarse_rgb = self._resize_rgb(network_height)
        self.coarse_valid_mask = self._resize_valid_mask(self.coarse_rgb.shape)

    def to_network_input(self, rotation: np.ndarray | None) -> np.ndarray:
        """Return the full sphere as (network_height, 2 * network_height, 3) uint8.

        Args:
            rotation: (3, 3) matrix that maps directions in the frame of `rgb` to the frame of the
                returned image, or None for no rotation.
        """
        height = self.network_height
        if rotation is None:
            return self._extend_to_sphere(self.coarse_rgb, height)
        sphere = self._supersampled_sphere
        source_rays = get_cached_pixel_rays(len(sphere)) @ rotation.astype(np.float32)
        warp = EquirectangularWarp(source_rays, sphere.shape)
        return resize_image(warp(sphere), (height, 2 * height))

    @cached_property
    def _supersampled_sphere(self) -> np.ndarray:
        height = SUPERSAMPLING * self.network_height
        return self._extend_to_sphere(self._resize_rgb(height), height)

    def _resize_rgb(self, sphere_height: int) -> np.ndarray:
        """Resize to the angular resolution of a full panorama of `sphere_height` rows."""
        shape = self.window.compute_shape(sphere_height)
        stride = max(1, len(self.rgb) // shape[0] // MIN_SAMPLES_PER_AXIS)
        return resize_image(subsample_image(self.rgb, stride), shape)

    def _resize_valid_mask(self, shape: tuple[int, ...]) -> np.ndarray:
        if self.valid_mask is None:
            return np.ones(shape[:2], bool)
        return resize_image(self.valid_mask.astype(np.uint8) * 255, shape) > VALID_MASK_THRESHOLD

    def _extend_to_sphere(self, rgb: np.ndarray, sphere_height: int) -> np.ndarray:
        """Mirror `rgb` into missing longitudes, and fill missing latitudes and masked pixels."""
        if self.window == FULL_SPHERE and self.valid_mask is None:
            return rgb
        latitudes = compute_latitudes(sphere_height)
        longitudes = _reflect_longitudes(compute_longitudes(2 * sphere_height), self.window)
        rays = angles_to_rays(latitudes[:, None], longitudes)
        warp = EquirectangularWarp(rays, rgb.shape, self.window)
        sphere = warp(rgb)
        source_mask = self._resize_valid_mask(rgb.shape).astype(np.uint8)
        sphere_mask = (warp(source_mask, cv2.INTER_NEAREST) > 0) & warp.inside_mask
        return _fill_missing_pixels(sphere, sphere_mask)


def _reflect_longitudes(longitudes: np.ndarray, window: Window) -> np.ndarray:
    """Map longitudes into `window`, by repeated reflection at its left and right borders."""
    span = window.longitude_span
    left_border_offsets = wrap_angles(longitudes - window.center_longitude) + span / 2
    # A triangle wave of period 2 * span: the offsets 0, span and 2 * span map to left, right, left.
    return window.right - np.abs(left_border_offsets % (2 * span) - span)


def _fill_missing_pixels(sphere: np.ndarray, valid_mask: np.ndarray) -> np.ndarray:
    """Replace each invalid pixel with a weighted mean of the valid pixels.

    A valid pixel's weight is its solid angle times
    `(1 - cos(angle) + FILL_SOFTENING) ** -FILL_FALLOFF_EXPONENT`, where `angle` separates the two.
    """
    grid_shape = (FILL_HEIGHT, 2 * FILL_HEIGHT)
    valid_rgb = np.where(valid_mask[..., None], sphere, 0)
    premultiplied_rgba = np.dstack([valid_rgb, valid_mask]).astype(np.float32)
    grid_rgba = resize_image(premultiplied_rgba, grid_shape).reshape(-1, 4)
    weighted_sums = _get_fill_weights() @ grid_rgba
    mean_colors = weighted_sums[:, :3] / (weighted_sums[:, 3:] + 1e-12)
    grid_rgb = mean_colors.reshape(*grid_shape, 3).astype(np.uint8)
    upsampling_warp = EquirectangularWarp(get_cached_pixel_rays(len(sphere)), grid_shape)
    return np.where(valid_mask[..., None], sphere, upsampling_warp(grid_rgb))


@cache
def _get_fill_weights() -> np.ndarray:
    """Return (N, N) weights: entry (i, j) is the weight of grid cell j in the color of cell i."""
    rays = get_cached_pixel_rays(FILL_HEIGHT).reshape(-1, 3)
    solid_angles = np.hypot(rays[:, 0], rays[:, 1])
    softened_distances = 1 + FILL_SOFTENING - rays @ rays.T
    return solid_angles / softened_distances**FILL_FALLOFF_EXPONENT
