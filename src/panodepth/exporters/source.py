"""The input of every exporter."""

from typing import Protocol

import numpy as np

from ..geometry.depth_panorama import DepthPanorama
from ..geometry.point_map import PointMap, compute_stride


class ImageMaps(Protocol):
    """Maps that are aligned with an input image. `DepthPanorama` documents each map."""

    @property
    def rgb(self) -> np.ndarray: ...
    @property
    def depth(self) -> np.ndarray: ...
    @property
    def normals(self) -> np.ndarray | None: ...
    @property
    def confidence(self) -> np.ndarray | None: ...


class ExportSource:
    """A panorama to export. Exporters that are given the same instance share its point maps.

    Attributes:
        panorama: The content of 3D files and of the top view.
        maps: The content of map files and of the preview. The default is `panorama`; for a stereo
            image, `maps` holds both eyes.
        image_name: The name of the image in error messages.
        png_scale: The stored value of one meter in a depth PNG. By default, the largest power
            of ten, up to 1000, at which the maximum finite depth fits in 16 bits.
    """

    def __init__(
        self,
        panorama: DepthPanorama,
        *,
        maps: ImageMaps | None = None,
        image_name: str = "the image",
        png_scale: float | None = None,
    ) -> None:
        self.panorama = panorama
        self.maps: ImageMaps = panorama if maps is None else maps
        self.image_name = image_name
        self.png_scale = png_scale
        self._point_maps_by_stride: dict[int, PointMap] = {}

    def get_point_map(self, max_height: int) -> PointMap:
        """Return the leveled point map, which is built once per resolution."""
        stride = compute_stride(self.panorama, max_height)
        if stride not in self._point_maps_by_stride:
            point_map = PointMap.from_panorama(self.panorama, max_height)
            self._point_maps_by_stride[stride] = point_map.level_to_floor()
        return self._point_maps_by_stride[stride]
