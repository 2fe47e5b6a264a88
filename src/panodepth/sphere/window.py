"""The part of the sphere that an equirectangular image covers."""

from dataclasses import dataclass

import numpy as np

from .rays import (
    angles_to_rays,
    compute_latitudes,
    compute_longitudes,
    latitudes_to_rows,
    longitudes_to_columns,
    rays_to_angles,
)


@dataclass(frozen=True)
class Window:
    """The longitudes and latitudes of an image's borders, in radians; by default the sphere's."""

    left: float = -np.pi
    right: float = np.pi
    top: float = np.pi / 2
    bottom: float = -np.pi / 2

    @property
    def center_latitude(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def center_longitude(self) -> float:
        return (self.left + self.right) / 2

    @property
    def latitude_span(self) -> float:
        return self.top - self.bottom

    @property
    def longitude_span(self) -> float:
        return self.right - self.left

    @property
    def wraps_horizontally(self) -> bool:
        """Whether the first and last columns are adjacent."""
        return bool(np.isclose(self.longitude_span, 2 * np.pi))

    def rays(self, height: int, width: int, stride: int = 1) -> np.ndarray:
        """Return the (H, W, 3) unit rays through the pixel centers of an image of this window.

        With a `stride`, compute only the rays of the pixels that `subsample_image` selects.
        """
        latitudes = compute_latitudes(height, self.center_latitude, self.latitude_span)
        longitudes = compute_longitudes(width, self.center_longitude, self.longitude_span)
        selected = slice(stride // 2, None, stride)
        return angles_to_rays(latitudes[selected, None], longitudes[selected])

    def rays_to_pixels(
        self, rays: np.ndarray, height: int, width: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the fractional rows and columns of (..., 3) rays in an image of this window.

        Pixel centers have integer coordinates. Rays outside the window are outside the image.
        """
        latitudes, longitudes = rays_to_angles(rays)
        rows = latitudes_to_rows(
            latitudes, height, center=self.center_latitude, span=self.latitude_span
        )
        columns = longitudes_to_columns(
            longitudes, width, center=self.center_longitude, span=self.longitude_span
        )
        return rows, columns

    def compute_shape(self, sphere_height: int) -> tuple[int, int]:
        """Return the height and width that it covers in a full panorama of `sphere_height` rows.

        Both are at least 2.
        """
        height = round(self.latitude_span / np.pi * sphere_height)
        width = round(self.longitude_span / np.pi * sphere_height)
        return max(2, height), max(2, width)


FULL_SPHERE = Window()
