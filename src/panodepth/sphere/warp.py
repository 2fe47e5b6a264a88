"""Fast image-to-image resampling through OpenCV. `resample` has the NumPy reference."""

import cv2
import numpy as np

from .resample import pad_equirectangular
from .window import FULL_SPHERE, Window

PADDING = 1  # pixels; bilinear interpolation reads at most one pixel past a border


class EquirectangularWarp:
    """Samples equirectangular images along a fixed grid of rays.

    Args:
        rays: (h, w, 3) ray of each output pixel, in the source's frame.
        shape: The shape of the source images. Only the height and width are used.
        window: The part of the sphere that the source images cover.

    Attributes:
        inside_mask: (h, w) bool, true where the ray is inside `window`. The other output pixels
            repeat the source's border.
    """

    def __init__(
        self, rays: np.ndarray, shape: tuple[int, ...], window: Window = FULL_SPHERE
    ) -> None:
        height, width = shape[:2]
        rows, columns = window.rays_to_pixels(rays, height, width)
        # Pixel centers have integer coordinates, so the image extends half a pixel past them.
        self.inside_mask = (rows >= -0.5) & (rows <= height - 0.5)
        if not window.wraps_horizontally:
            self.inside_mask &= (columns >= -0.5) & (columns <= width - 0.5)
        self._window = window
        self._coordinates = np.dstack([columns + PADDING, rows + PADDING]).astype(np.float32)

    def __call__(self, image: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """Return the (h, w, *C) samples of an (H, W, *C) image, in its data type."""
        padded = pad_equirectangular(image, PADDING, self._window)
        return cv2.remap(
            padded, self._coordinates, None, interpolation, borderMode=cv2.BORDER_REPLICATE
        )


def resize_image(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resize to the height and width in `shape`: by area when shrinking, otherwise bicubically."""
    height, width = shape[:2]
    interpolation = cv2.INTER_AREA if len(image) > height else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=interpolation)
