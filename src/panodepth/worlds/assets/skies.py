"""Extraction of the sky from outdoor panoramas."""

import cv2
import numpy as np

from ...sphere.rays import compute_latitudes

SKY_HEIGHT = 256  # pixels, of a whole panorama
MAX_SKYLINE_LATITUDE = np.radians(45)  # a higher skyline leaves too little sky to stretch
LOG_OFFSET = 20  # uint8 levels; keeps the noise in dark pixels from counting as an edge
EDGE_THRESHOLD = 0.25  # the Laplacian of log brightness; clouds are smoother than this
MAX_SKY_EDGE_COUNT = 2  # per row; tolerates birds and noise
HORIZON_MARGIN = 4  # rows above the horizon that are never taken for sky
SKYLINE_MARGIN = 3  # rows


def extract_sky(panorama: np.ndarray) -> np.ndarray | None:
    """Return the rows above the skyline, stretched down to the horizon and mirrored below it.

    Trees or roofs in the result would be labeled as sky, so the skyline is the first row that has
    sharp edges.

    Returns:
        A (SKY_HEIGHT, 2 * SKY_HEIGHT, 3) uint8 panorama, or None if the skyline is too high.
    """
    resized = cv2.resize(panorama, (2 * SKY_HEIGHT, SKY_HEIGHT), interpolation=cv2.INTER_AREA)
    log_brightness = np.log(resized.mean(2, dtype=np.float32) + LOG_OFFSET)
    edge_strength = np.abs(cv2.Laplacian(log_brightness, ddepth=-1))
    edge_counts = (edge_strength[: SKY_HEIGHT // 2 - HORIZON_MARGIN] > EDGE_THRESHOLD).sum(1)
    obstructed_rows = np.flatnonzero(edge_counts > MAX_SKY_EDGE_COUNT)
    first_obstructed_row = obstructed_rows[0] if len(obstructed_rows) else len(edge_counts)
    skyline_row = first_obstructed_row - SKYLINE_MARGIN
    if skyline_row < 0 or compute_latitudes(SKY_HEIGHT)[skyline_row] > MAX_SKYLINE_LATITUDE:
        return None
    upper_half = cv2.resize(resized[:skyline_row], (2 * SKY_HEIGHT, SKY_HEIGHT // 2))
    return np.concatenate([upper_half, upper_half[::-1]])
