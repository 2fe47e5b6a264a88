"""Heuristics that reject 2:1 images other than stitched panoramas."""

import cv2
import numpy as np

from ..errors import Hint, InputError
from ..sphere.resample import subsample_image

THUMBNAIL_HEIGHT = 128  # pixels; the thresholds below are for this size
FORCE_HINT = Hint("if it is a full panorama, add {}", "force", True)

# A perspective image has a discontinuous seam, and usually detail in its top or bottom row.
MAX_SEAM_RATIO = 2.0
MAX_SEAM_POLE_PRODUCT = 1.2
SEAM_MARGIN = 5  # columns on each side
POLE_COLUMN_COUNT = 64  # few enough to average out sensor noise
POLE_REFERENCE_ROWS = slice(12, 48)  # counted from the pole
GRADIENT_FLOOR = 0.3  # gray levels; keeps the ratios small in uniform regions

# Radii are relative to the circle inscribed in each half of the image.
FISHEYE_BACKGROUND_MIN_RADIUS = 1.12
FISHEYE_RIM_MIN_RADIUS = 0.75
FISHEYE_RIM_MAX_RADIUS = 0.9
FISHEYE_BACKGROUND_PERCENTILE = 90  # high, so that nearly all of the background must be dark
FISHEYE_RIM_PERCENTILE = 35  # low, so that most of the rim must be bright
FISHEYE_MAX_BACKGROUND_INTENSITY = 48  # gray levels
FISHEYE_MIN_RIM_RATIO = 1.5  # rim intensity / background intensity
FISHEYE_MIN_RIM_OFFSET = 6  # gray levels added to the rim threshold, for a black background


def make_gray_thumbnail(rgb: np.ndarray) -> np.ndarray:
    """Return a 2:1 float32 grayscale image of `THUMBNAIL_HEIGHT` rows."""
    stride = max(1, len(rgb) // (4 * THUMBNAIL_HEIGHT))  # averaging 4x4 pixels is enough
    size = (2 * THUMBNAIL_HEIGHT, THUMBNAIL_HEIGHT)
    thumbnail = cv2.resize(subsample_image(rgb, stride), size, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY).astype(np.float32)


def check_stitched(rgb: np.ndarray, image_name: str) -> None:
    """Raise `InputError` if `rgb` looks like a dual fisheye or a perspective image.

    Images of fewer than `THUMBNAIL_HEIGHT` rows are too small to classify, and always pass.
    """
    if len(rgb) < THUMBNAIL_HEIGHT:
        return
    gray = make_gray_thumbnail(rgb)
    if _is_dual_fisheye(gray):
        raise InputError(
            f"{image_name}: is a dual fisheye, not a panorama; stitch it first, with the camera's "
            "own software",
            [FORCE_HINT],
        )
    seam_ratio = _compute_seam_gradient_ratio(gray)
    pole_ratio = _compute_pole_gradient_ratio(gray)
    if seam_ratio > MAX_SEAM_RATIO and seam_ratio * pole_ratio > MAX_SEAM_POLE_PRODUCT:
        raise InputError(
            f"{image_name}: looks like a perspective image, not a 360° panorama: its left and "
            "right borders do not match, and its top and bottom rows are not poles",
            [
                FORCE_HINT,
                Hint("if it is a partial panorama, give its field of view with {}", "fov"),
            ],
        )


def _is_dual_fisheye(gray: np.ndarray) -> bool:
    """Whether each half is a bright disk on a dark background."""
    coordinates = np.linspace(-1, 1, THUMBNAIL_HEIGHT)
    radii = np.tile(np.hypot(coordinates, coordinates[:, None]), 2)
    rim_mask = (radii > FISHEYE_RIM_MIN_RADIUS) & (radii < FISHEYE_RIM_MAX_RADIUS)
    background_intensity = np.percentile(
        gray[radii > FISHEYE_BACKGROUND_MIN_RADIUS], FISHEYE_BACKGROUND_PERCENTILE
    )
    if background_intensity >= FISHEYE_MAX_BACKGROUND_INTENSITY:
        return False
    rim_intensity = np.percentile(gray[rim_mask], FISHEYE_RIM_PERCENTILE)
    return bool(
        rim_intensity > FISHEYE_MIN_RIM_RATIO * background_intensity + FISHEYE_MIN_RIM_OFFSET
    )


def _compute_seam_gradient_ratio(gray: np.ndarray) -> float:
    """Return the horizontal gradient across the seam, divided by the gradient of nearby columns."""
    seam_columns = np.hstack([gray[:, -SEAM_MARGIN:], gray[:, :SEAM_MARGIN]])
    gradients = np.abs(np.diff(seam_columns, axis=1))
    # The geometric mean is robust to a real edge along part of the seam.
    mean_gradients = np.expm1(np.log1p(gradients).mean(0))
    seam_index = SEAM_MARGIN - 1
    nearby_gradient = np.delete(mean_gradients, seam_index).mean()
    return float(mean_gradients[seam_index] / (nearby_gradient + GRADIENT_FLOOR))


def _compute_pole_gradient_ratio(gray: np.ndarray) -> float:
    """Return the horizontal gradient of the top or bottom row, relative to that of inner rows.

    The larger of the two ratios is returned. It is near 0 for a panorama, where each of these rows
    samples almost a single point.
    """
    size = (POLE_COLUMN_COUNT, THUMBNAIL_HEIGHT)
    averaged = cv2.resize(gray, size, interpolation=cv2.INTER_AREA)
    row_gradients = np.abs(np.diff(averaged, axis=1)).mean(1)
    ratios = [
        gradients_from_pole[0] / (gradients_from_pole[POLE_REFERENCE_ROWS].mean() + GRADIENT_FLOOR)
        for gradients_from_pole in (row_gradients, row_gradients[::-1])
    ]
    return float(max(ratios))
