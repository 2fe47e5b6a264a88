"""The panorama on which an export is verified by default."""

import numpy as np

from ...sphere.rays import compute_pixel_rays

# Along x, y and z.
WALL_DISTANCES = (3.1, 2.1, 1.4)  # meters
WALL_COLORS = ((215, 200, 180), (180, 190, 200), (150, 120, 90))

TILES_PER_METER = 2
# In 8-bit levels.
TILE_CONTRAST = 30
NOISE_STD = 8
MAX_NOISE = 30


def render_checkered_room(height: int) -> np.ndarray:
    """Return a (height, 2 * height, 3) uint8 view from the center of a box with checkered walls."""
    rays = compute_pixel_rays(height)
    inverse_distances = np.abs(rays / WALL_DISTANCES)  # to each axis's wall
    points = rays / inverse_distances.max(-1, keepdims=True)
    colors = np.array(WALL_COLORS)[inverse_distances.argmax(-1)]
    tile_parity = np.floor(TILES_PER_METER * points).sum(-1, keepdims=True) % 2
    noise = np.random.default_rng(0).normal(0, NOISE_STD, (*rays.shape[:2], 1))
    image = noise.clip(-MAX_NOISE, MAX_NOISE) + colors - TILE_CONTRAST * tile_parity
    return image.astype(np.uint8)
