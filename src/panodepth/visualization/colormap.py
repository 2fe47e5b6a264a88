"""Color coding of depth, normals and confidence. Every result is (H, W, 3) uint8 RGB."""

import cv2
import numpy as np

SKY_COLOR = (190, 215, 240)
UNKNOWN_COLOR = (128, 128, 128)
# The part of the Turbo color map that is used, from red to blue. Both of its ends are too dark.
TURBO_RED_LEVEL = 235
TURBO_BLUE_LEVEL = 10
RANGE_SAMPLING_STRIDE = 4  # pixels
RANGE_OUTLIER_PERIOD = 200  # one depth value in this many is ignored at each end of the range
MIN_LOG_DEPTH_SPAN = 1e-3  # avoids a division by zero for constant depth


def apply_colormap(values: np.ndarray) -> np.ndarray:
    """Color (H, W) `values` from red at 0 to blue at 1. Values outside that range are clipped."""
    levels = TURBO_RED_LEVEL - (TURBO_RED_LEVEL - TURBO_BLUE_LEVEL) * values.clip(0, 1)
    bgr = cv2.applyColorMap(levels.astype(np.uint8), cv2.COLORMAP_TURBO)
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)


def compute_log_depth_range(depth: np.ndarray) -> tuple[float, float]:
    """Return the minimum and maximum log depth without outliers, or (0, 1) if none is finite."""
    samples = depth[::RANGE_SAMPLING_STRIDE, ::RANGE_SAMPLING_STRIDE]
    sorted_log_depth = np.log(np.sort(samples[np.isfinite(samples)]))
    if len(sorted_log_depth) == 0:
        return 0, 1
    outlier_count = len(sorted_log_depth) // RANGE_OUTLIER_PERIOD
    return sorted_log_depth[outlier_count], sorted_log_depth[-1 - outlier_count]


def colorize_depth(depth: np.ndarray, min_log_depth: float, max_log_depth: float) -> np.ndarray:
    """Color (H, W) `depth` on a logarithmic scale, from red for near to blue for far."""
    log_depth = np.log(np.where(np.isfinite(depth), depth, 1))
    span = max(max_log_depth - min_log_depth, MIN_LOG_DEPTH_SPAN)
    return _mark_invalid_pixels(apply_colormap((log_depth - min_log_depth) / span), depth)


def colorize_normals(normals: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Map x, y and z of (H, W, 3) `normals` to red, green and blue. `depth` marks the sky."""
    return _mark_invalid_pixels(cv2.convertScaleAbs(normals, alpha=127.5, beta=127.5), depth)


def colorize_confidence(confidence: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Color (H, W) `confidence` from red for low to blue for high. `depth` marks the sky."""
    return _mark_invalid_pixels(apply_colormap(confidence), depth)


def _mark_invalid_pixels(image: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Fill sky and unknown depth with their colors, in place, and return `image`."""
    for mask, color in (np.isinf(depth), SKY_COLOR), (np.isnan(depth), UNKNOWN_COLOR):
        if mask.any():
            cv2.copyTo(np.full_like(image, color), mask.view(np.uint8), image)
    return image
