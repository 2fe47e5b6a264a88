"""The ground of a real panorama, projected onto the ground under a rendered camera.

A tiled texture becomes blurred within a few meters. Real grass, gravel and paving do not, and a
network that is trained only on tiled textures infers a low camera from their sharpness.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ...sphere.rays import compute_latitudes, rays_to_angles
from .textures import GAMMA_TO_LINEAR

# The ground must be clear up to this latitude, which is 6 m from a camera at eye level.
MIN_CLEAR_LATITUDE = np.radians(-14)
MAX_GROUND_LATITUDE = -0.03  # radians; just below the horizon
# Obstacles are searched for in a grid of this size, over half of the panorama's width.
SEARCH_ROW_COUNT = 64
SEARCH_COLUMN_COUNT = 16
SEARCH_YAW_COUNT = 8
MAX_GROUND_CONTRAST = 0.4  # in log brightness, between a cell and the median of its row
LOG_OFFSET = np.float32(20)  # uint8 levels; reduces the contrast of noise in dark cells
MEAN_COLOR_EPSILON = 1e-3  # linear


def extract_clear_ground(panorama: np.ndarray) -> np.ndarray | None:
    """Return the bottom rows of the least obstructed half of `panorama`, and its mirror image.

    Returns:
        An (R, W, 3) array that starts below the lowest obstacle, or None if every half has an
        obstacle below `MIN_CLEAR_LATITUDE`.
    """
    height, width, _ = panorama.shape
    shifts = [index * width // SEARCH_YAW_COUNT for index in range(SEARCH_YAW_COUNT)]
    halves = [np.roll(panorama, shift, axis=1)[:, : width // 2] for shift in shifts]
    first_clear_rows = [_find_first_clear_row(half) for half in halves]
    top_row = min(first_clear_rows)
    if top_row >= SEARCH_ROW_COUNT:
        return None
    if compute_latitudes(SEARCH_ROW_COUNT)[top_row] < MIN_CLEAR_LATITUDE:
        return None
    half = halves[first_clear_rows.index(top_row)]
    return np.hstack([half, half[:, ::-1]])[top_row * height // SEARCH_ROW_COUNT :]


def _find_first_clear_row(image: np.ndarray) -> int:
    """Return the row of the search grid from which all rows down to the nadir are uniform."""
    cells = cv2.resize(image, (SEARCH_COLUMN_COUNT, SEARCH_ROW_COUNT), interpolation=cv2.INTER_AREA)
    log_cells = np.log(cells + LOG_OFFSET)
    row_contrasts = np.abs(log_cells - np.median(log_cells, axis=1, keepdims=True)).max((1, 2))
    is_obstructed = row_contrasts > MAX_GROUND_CONTRAST
    is_above_ground = compute_latitudes(SEARCH_ROW_COUNT) > MAX_GROUND_LATITUDE
    return 1 + int(np.flatnonzero(is_obstructed | is_above_ground)[-1])


@dataclass
class GroundProjection:
    image: np.ndarray  # from `extract_clear_ground`
    source_camera_height: float  # meters; assumed, for the camera that took `image`
    yaw: float  # radians
    tint_strength: float  # 0 keeps the hue of `image`; 1 takes that of the replaced material

    def compute_albedo(self, offsets: np.ndarray, replaced_color: np.ndarray) -> np.ndarray:
        """Return the (H, W, 3) linear albedo of points on the ground.

        Args:
            offsets: (H, W, 3) meters from the rendered camera. Only x and y are used.
            replaced_color: The (3,) mean albedo of the material, whose brightness is matched.
        """
        source_rays = offsets.astype(np.float32)
        source_rays[..., 2] = -self.source_camera_height
        latitudes, longitudes = rays_to_angles(source_rays)
        pixel_angle = 2 * np.pi / self.image.shape[1]
        last_row = len(self.image) - 1
        rows = last_row + 0.5 - (latitudes + np.pi / 2) / pixel_angle
        rows = np.abs(rows).clip(max=last_row)  # Beyond its top row, the image is mirrored.
        columns = (longitudes + self.yaw) / pixel_angle
        colors = cv2.remap(self.image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

        image_color = GAMMA_TO_LINEAR[self.image[::8, ::8]].mean((0, 1)) + MEAN_COLOR_EPSILON
        channel_gains = replaced_color / image_color
        brightness_gain = replaced_color.mean() / image_color.mean()
        gains = channel_gains**self.tint_strength * brightness_gain ** (1 - self.tint_strength)
        return GAMMA_TO_LINEAR[np.asarray(colors, np.uint8)] * gains
