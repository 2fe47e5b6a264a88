"""Filters for log depth at the network's resolution: edge sharpening and pole smoothing."""

import cv2
import numpy as np

from ..sphere.resample import pad_equirectangular

RAMP_WIDTH = 4  # pixels over which the network blurs a depth edge
MIN_EDGE_STEP = 0.1  # in log depth
MIN_STEEPNESS_RATIO = 1.5  # depth range on a ramp / additional range in the wider neighborhood

POLE_HEIGHT_DIVISOR = 12  # the smoothed rows are 1/12 of the height, or 15 degrees per pole
BORDER_ROW_COUNT = 2  # the outermost rows, which the convolutions' padding corrupts
MAX_POLE_FREQUENCY = 3  # cycles per row; frequencies from 1 to this value are removed
MAX_POLE_RANGE = 0.7  # in log depth; more variation around a pole is a real edge
# Starting at the pole, the factor by which each row's deviation from its mean is multiplied.
POLE_DETAIL_WEIGHTS = (0, 0.4, 0.8)


def sharpen_depth_edges(log_depth: np.ndarray, incidence_cosines: np.ndarray) -> np.ndarray:
    """Snap each pixel on a ramp between two surfaces to the closer of their depths.

    A surface at a grazing angle also has a steep gradient. It is left unchanged, because its normal
    accounts for the gradient, and the gradient continues over a wider neighborhood.

    Args:
        log_depth: (H, 2H) float32, a full panorama.
        incidence_cosines: (H, 2H) cosine between each normal and the direction to the camera.
    """
    padded = pad_equirectangular(log_depth, RAMP_WIDTH)
    interior = np.s_[RAMP_WIDTH:-RAMP_WIDTH, RAMP_WIDTH:-RAMP_WIDTH]
    kernel = np.ones((RAMP_WIDTH + 1, RAMP_WIDTH + 1), np.uint8)
    padded_minimum = cv2.erode(padded, kernel)
    padded_maximum = cv2.dilate(padded, kernel)
    wide_range = (cv2.dilate(padded_maximum, kernel) - cv2.erode(padded_minimum, kernel))[interior]
    minimum = padded_minimum[interior]
    maximum = padded_maximum[interior]
    local_range = maximum - minimum
    ramp_angle = RAMP_WIDTH * np.pi / len(log_depth)
    range_from_slant = ramp_angle / cv2.erode(incidence_cosines, kernel)
    exceeds_step_threshold = local_range > np.maximum(range_from_slant, MIN_EDGE_STEP)
    is_localized = local_range > MIN_STEEPNESS_RATIO * (wide_range - local_range)
    midpoint = (minimum + maximum) / 2
    snapped = np.where(log_depth < midpoint, minimum, maximum)
    return np.where(exceeds_step_threshold & is_localized, snapped, log_depth)


def smooth_pole_rows(log_depth: np.ndarray, sky_mask: np.ndarray) -> None:
    """In place, make the first and last rows constant, and fade the correction into nearby rows.

    These rows sample almost a single point, so variation along them would be a discontinuity in the
    point cloud. A pole with sky or a real edge only has its border rows replaced.

    Args:
        log_depth: (H, 2H) float32, a full panorama.
        sky_mask: (H, 2H) bool.
    """
    row_count = max(len(POLE_DETAIL_WEIGHTS), len(log_depth) // POLE_HEIGHT_DIVISOR)
    _smooth_pole(log_depth[:row_count], has_sky=bool(sky_mask[0].any()))
    _smooth_pole(log_depth[::-1][:row_count], has_sky=bool(sky_mask[-1].any()))


def _smooth_pole(rows: np.ndarray, has_sky: bool) -> None:
    """Smooth `rows` in place. It is a view of the log depth whose first row is at the pole."""
    rows[:BORDER_ROW_COUNT] = rows[BORDER_ROW_COUNT]
    spectrum = np.fft.rfft(rows[0])
    spectrum[0] = 0
    spectrum[MAX_POLE_FREQUENCY + 1 :] = 0
    low_frequency_component = np.fft.irfft(spectrum)
    if has_sky or np.ptp(low_frequency_component) > MAX_POLE_RANGE:
        return
    fade_weights = np.linspace(1, 0, len(rows), dtype=np.float32)
    rows -= fade_weights[:, None] * low_frequency_component
    for index, weight in enumerate(POLE_DETAIL_WEIGHTS):
        rows[index] = weight * rows[index] + (1 - weight) * rows[index].mean()
