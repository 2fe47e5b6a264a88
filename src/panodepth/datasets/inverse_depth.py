"""Recognizing a map that holds inverse depth, from the map alone."""

from collections.abc import Sequence

import numpy as np

ANGULAR_STEP = np.pi / 16  # radians; large enough for curvature to exceed rounding errors
# The ratio of the two planarity errors beyond which the maps count as inverse. It is about 1 for
# maps without planes or with much noise, which therefore pass.
MIN_ERROR_RATIO = 2.0


def is_inverse_depth(depth_maps: Sequence[np.ndarray]) -> bool:
    """Whether the reciprocals of these (H, W) full panoramas fit planes better than they do."""
    maps = np.stack(depth_maps).astype(float)
    maps[~np.isfinite(maps) | (maps <= 0)] = np.nan
    error_as_depth = _compute_planarity_error(maps)
    error_as_inverse_depth = _compute_planarity_error(1 / maps)
    return error_as_depth > MIN_ERROR_RATIO * error_as_inverse_depth


def _compute_planarity_error(depth_maps: np.ndarray) -> float:
    """Return the median relative error of a plane through each pixel's neighbors in its column.

    On a plane, 1 / depth is a sinusoid of latitude: f(a - s) + f(a + s) = 2 cos(s) f(a).
    """
    height = depth_maps.shape[1]
    row_step = max(1, round(height * ANGULAR_STEP / np.pi))
    inverse = 1 / depth_maps
    neighbor_sum = inverse[:, : -2 * row_step] + inverse[:, 2 * row_step :]
    expected_sum = 2 * np.cos(np.pi * row_step / height) * inverse[:, row_step:-row_step]
    errors = np.abs(neighbor_sum / expected_sum - 1)
    errors = errors[np.isfinite(errors)]
    return float(np.median(errors)) if len(errors) else 0.0
