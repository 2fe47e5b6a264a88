"""Conversions between equirectangular pixels, angles and unit rays.

Angles are in radians. Fractional pixel coordinates are integers at the pixel centers. `center` and
`span` give the angles that an image covers along one axis, by default those of the full sphere.
"""

from functools import cache

import numpy as np


def compute_latitudes(height: int, center: float = 0.0, span: float = np.pi) -> np.ndarray:
    """Return the (H,) latitudes of the row centers, from the top down."""
    return center + (0.5 - (np.arange(height) + 0.5) / height) * span


def compute_longitudes(width: int, center: float = 0.0, span: float = 2 * np.pi) -> np.ndarray:
    """Return the (W,) longitudes of the column centers, which increase to the right."""
    return center + ((np.arange(width) + 0.5) / width - 0.5) * span


def latitudes_to_rows(
    latitudes: np.ndarray, height: int, center: float = 0.0, span: float = np.pi
) -> np.ndarray:
    """Return fractional rows. This is the inverse of `compute_latitudes`."""
    return (0.5 - (latitudes - center) / span) * height - 0.5


def longitudes_to_columns(
    longitudes: np.ndarray, width: int, center: float = 0.0, span: float = 2 * np.pi
) -> np.ndarray:
    """Return fractional columns for longitudes from -pi to pi."""
    offsets = longitudes if center == 0 else wrap_angles(longitudes - center)
    return (0.5 + offsets / span) * width - 0.5


def wrap_angles(angles: np.ndarray) -> np.ndarray:
    """Return the equivalent angles from -pi to pi."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def angles_to_rays(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Return (..., 3) float32 unit rays for angles that broadcast to the shape (...)."""
    latitude = latitude.astype(np.float32)
    longitude = longitude.astype(np.float32)
    cos_latitude = np.cos(latitude)
    x = cos_latitude * np.cos(longitude)
    y = -cos_latitude * np.sin(longitude)
    z = np.sin(latitude)
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def rays_to_angles(rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the latitudes and longitudes of (..., 3) rays of any length."""
    x, y, z = np.moveaxis(rays, -1, 0)
    return np.arctan2(z, np.hypot(x, y)), np.arctan2(-y, x)


def compute_pixel_rays(height: int, width: int | None = None) -> np.ndarray:
    """Return the (H, W, 3) unit rays of a full panorama. `width` defaults to `2 * height`."""
    latitudes = compute_latitudes(height)
    longitudes = compute_longitudes(width or 2 * height)
    return angles_to_rays(latitudes[:, None], longitudes)


@cache
def get_cached_pixel_rays(height: int, width: int | None = None) -> np.ndarray:
    """Return `compute_pixel_rays` from a cache. All callers share the array: do not modify it."""
    return compute_pixel_rays(height, width)


def rays_to_pixels(rays: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the fractional rows and columns of (..., 3) rays in a full panorama."""
    latitudes, longitudes = rays_to_angles(rays)
    return latitudes_to_rows(latitudes, height), longitudes_to_columns(longitudes, width)


def normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    """Scale (..., 3) vectors to unit length. Zero vectors stay zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]
