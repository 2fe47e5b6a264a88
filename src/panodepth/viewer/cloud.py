"""The point cloud that the viewer displays, with its alternative colorings."""

import numpy as np

from ..geometry.depth_panorama import DepthPanorama
from ..geometry.measurement import pick_point
from ..geometry.point_map import PointMap
from ..visualization.colormap import (
    colorize_confidence,
    colorize_depth,
    colorize_normals,
    compute_log_depth_range,
)

DISPLAY_HEIGHT = 512  # rows of a full panorama: half a million points, which a laptop draws fast
# The ceiling faces down and is above the camera. Hiding it reveals the room from outside.
MIN_CEILING_HEIGHT = 0.5  # meters above the camera
MAX_CEILING_NORMAL_Z = -0.3
RADIUS_PERCENTILE = 90  # so that distant background does not set the initial view
RADIUS_SAMPLING_STRIDE = 16  # points
DEFAULT_RADIUS = 1.0  # meters, for a cloud without points
DEFAULT_LAYER = "Color"


class DisplayCloud:
    """A panorama's leveled points, at the scale of its depth.

    Attributes:
        layers: (H, W, 3) uint8 colorings of the panorama, by their names in the page.
        radius: Meters from the camera within which most of the points lie.
    """

    def __init__(self, panorama: DepthPanorama) -> None:
        point_map = PointMap.from_panorama(panorama, DISPLAY_HEIGHT).level_to_floor()
        depth = point_map.depth
        self.layers = {
            DEFAULT_LAYER: point_map.rgb,
            "Depth": colorize_depth(depth, *compute_log_depth_range(depth)),
        }
        if panorama.normals is not None:
            self.layers["Normals"] = colorize_normals(point_map.normals, depth)
        if point_map.confidence is not None:
            self.layers["Confidence"] = colorize_confidence(point_map.confidence, depth)

        points, normals, _ = point_map.cloud()
        self.radius = _estimate_radius(points)
        self._points = points
        self._surface_mask = point_map.surface_mask
        faces_down = normals[:, 2] < MAX_CEILING_NORMAL_Z
        self._is_ceiling = faces_down & (points[:, 2] > MIN_CEILING_HEIGHT)

    def get_points(self, *, include_ceiling: bool) -> np.ndarray:
        """Return (N, 3) points."""
        return self._points if include_ceiling else self._points[~self._is_ceiling]

    def get_colors(self, layer_name: str, *, include_ceiling: bool) -> np.ndarray:
        """Return the (N, 3) uint8 colors of `get_points`."""
        colors = self.layers[layer_name][self._surface_mask]
        return colors if include_ceiling else colors[~self._is_ceiling]

    def pick_point(
        self, origin: np.ndarray, direction: np.ndarray, *, include_ceiling: bool
    ) -> np.ndarray | None:
        """Return the visible point that a ray selects, if any."""
        return pick_point(self.get_points(include_ceiling=include_ceiling), origin, direction)


def _estimate_radius(points: np.ndarray) -> float:
    if len(points) == 0:
        return DEFAULT_RADIUS
    distances = np.linalg.norm(points[::RADIUS_SAMPLING_STRIDE], axis=1)
    return float(np.percentile(distances, RADIUS_PERCENTILE))
