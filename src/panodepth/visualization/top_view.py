"""An orthographic view of a point map from above, with +x pointing to the top of the image."""

from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.point_map import PointCloud, PointMap

MAX_RADIUS = 40.0  # meters from the camera; beyond it, the points are too sparse to draw
# Points more than this many meters above the camera are omitted, because they would hide the floor.
# Walls are drawn from the points within the same distance of the camera's height.
SECTION_HEIGHT = 0.3
MIN_UPWARD_NORMAL_Z = 0.5  # surfaces that slope by less than 60° are drawn in their colors
MAX_WALL_NORMAL_Z = 0.3  # surfaces within 17° of vertical are walls
MIN_INCIDENCE_COSINE = 0.03  # bounds the point spacing on surfaces that are seen edge-on
FILL_RADIUS_FACTOR = 0.8  # fill radius / point spacing; sqrt(1/2) would just cover a square grid

BOUNDS_PERCENTILES = (0.02, 99.98)  # so that a few outliers do not set the scale
BOUNDS_SAMPLING_STRIDE = 7  # points
MIN_CAMERA_MARGIN = 0.1  # meters that the bounds extend beyond the camera
CONTENT_SIZE = 1000  # pixels along the longer side, without the margins
MARGIN = 70  # pixels
MIN_IMAGE_SIZE = 400  # pixels, so that the scale bar and its label fit
MAX_SCALE_BAR_LENGTH = 280  # pixels
SCALE_BAR_METERS = [digit * 10.0**exponent for exponent in range(-3, 3) for digit in (1, 2, 5)]

BACKGROUND_COLOR = (255, 255, 255)
WALL_COLOR = (30, 30, 30)
CAMERA_COLOR = (220, 40, 40)
NO_POINT = -1  # in a map of point indices


class TopView(NamedTuple):
    rgb: np.ndarray
    """(H, W, 3) uint8."""
    pixels_per_meter: float


class _Viewport(NamedTuple):
    width: int
    height: int
    camera_pixel: np.ndarray
    """(2,) column and row."""
    pixels_per_meter: float


def render_top_view(point_map: PointMap) -> TopView:
    """Draw upward-facing surfaces in their colors, walls in dark gray and the camera in red."""
    points, normals, colors = _crop_cloud(point_map)
    plane_points = -points[:, 1::-1].astype(np.float64)  # (-y, -x): rightward and downward
    viewport = _fit_viewport(plane_points)
    image_shape = (viewport.height, viewport.width)
    pixels = plane_points * viewport.pixels_per_meter + viewport.camera_pixel
    columns, rows = pixels.astype(int).T
    is_inside = (columns >= 0) & (columns < viewport.width) & (rows >= 0) & (rows < viewport.height)

    upward_indices = np.flatnonzero(is_inside & (normals[:, 2] > MIN_UPWARD_NORMAL_Z))
    upward_indices = upward_indices[np.argsort(points[upward_indices, 2])]  # the highest is last
    index_map = np.full(image_shape, NO_POINT)
    index_map[rows[upward_indices], columns[upward_indices]] = upward_indices
    spacing = _compute_point_spacing(points, normals, point_map.angular_step)
    image = _fill_from_nearest_points(index_map, colors, spacing * viewport.pixels_per_meter)

    is_vertical = np.abs(normals[:, 2]) < MAX_WALL_NORMAL_Z
    is_wall = is_inside & is_vertical & (np.abs(points[:, 2]) < SECTION_HEIGHT)
    wall_mask = np.zeros(image_shape, np.uint8)
    wall_mask[rows[is_wall], columns[is_wall]] = 1
    image[cv2.dilate(wall_mask, np.ones((3, 3), np.uint8)) > 0] = WALL_COLOR

    cv2.circle(
        image,
        center=viewport.camera_pixel.astype(int).tolist(),
        radius=6,
        color=CAMERA_COLOR,
        thickness=cv2.FILLED,
        lineType=cv2.LINE_AA,
    )
    _draw_scale_bar(image, viewport.pixels_per_meter)
    return TopView(image, float(viewport.pixels_per_meter))


def _crop_cloud(point_map: PointMap) -> PointCloud:
    """Return the points below `SECTION_HEIGHT` and within `MAX_RADIUS`, relative to the camera."""
    points, normals, colors = point_map.cloud()
    points = points - point_map.pose.position.astype(points.dtype)
    radii = np.hypot(points[:, 0], points[:, 1])
    mask = (points[:, 2] < SECTION_HEIGHT) & (radii < MAX_RADIUS)
    return PointCloud(points[mask], normals[mask], colors[mask])


def _fit_viewport(plane_points: np.ndarray) -> _Viewport:
    """Return a viewport that contains the camera and the (N, 2) points, in meters from it."""
    # The camera is appended and sampled first, so that there is a sample even without points.
    samples = np.vstack([plane_points, [(0, 0)]])[::-BOUNDS_SAMPLING_STRIDE]
    lower_bounds, upper_bounds = np.percentile(samples, BOUNDS_PERCENTILES, axis=0)
    lower_bounds = np.minimum(lower_bounds, -MIN_CAMERA_MARGIN)
    upper_bounds = np.maximum(upper_bounds, MIN_CAMERA_MARGIN)
    extents = upper_bounds - lower_bounds
    pixels_per_meter = CONTENT_SIZE / extents.max()
    size = np.maximum(extents * pixels_per_meter + 2 * MARGIN, MIN_IMAGE_SIZE).astype(int)
    camera_pixel = (size - (lower_bounds + upper_bounds) * pixels_per_meter) / 2
    return _Viewport(
        width=size[0], height=size[1], camera_pixel=camera_pixel, pixels_per_meter=pixels_per_meter
    )


def _compute_point_spacing(
    points: np.ndarray, normals: np.ndarray, angular_step: float
) -> np.ndarray:
    """Return the (N,) meters from each point to the next point on its surface."""
    squared_ranges = np.einsum("ij,ij->i", points, points)
    plane_distances = np.abs(np.einsum("ij,ij->i", points, normals))
    min_plane_distances = MIN_INCIDENCE_COSINE * np.sqrt(squared_ranges)
    return angular_step * squared_ranges / np.maximum(plane_distances, min_plane_distances)


def _fill_from_nearest_points(
    index_map: np.ndarray, colors: np.ndarray, pixel_spacing: np.ndarray
) -> np.ndarray:
    """Give each pixel the color of its nearest point, unless it is beyond that point's spacing.

    Args:
        index_map: (H, W) index of the point at each pixel, or `NO_POINT`.
        colors: (N, 3) uint8.
        pixel_spacing: (N,) pixels from each point to the next point on its surface.
    """
    is_empty = index_map == NO_POINT
    if is_empty.all():
        return np.full((*index_map.shape, 3), BACKGROUND_COLOR, np.uint8)
    distances, labels = cv2.distanceTransformWithLabels(
        is_empty.astype(np.uint8), cv2.DIST_L2, maskSize=3, labelType=cv2.DIST_LABEL_PIXEL
    )
    # The labels number the occupied pixels from 1, in row-major order.
    nearest_indices = index_map[~is_empty][labels.astype(int) - 1]
    is_covered = distances <= 1 + FILL_RADIUS_FACTOR * pixel_spacing[nearest_indices]
    background = np.array(BACKGROUND_COLOR, np.uint8)
    return np.where(is_covered[..., None], colors[nearest_indices], background)


def _draw_scale_bar(image: np.ndarray, pixels_per_meter: float) -> None:
    """Draw the longest round length that fits in the lower left corner."""
    meters = max(
        length for length in SCALE_BAR_METERS if length * pixels_per_meter <= MAX_SCALE_BAR_LENGTH
    )
    padding = 20
    label_width = 90
    half_thickness = 3
    center_row = len(image) - 25
    end_column = padding + round(meters * pixels_per_meter)
    image[center_row - padding :, : end_column + label_width] = BACKGROUND_COLOR
    bar_rows = slice(center_row - half_thickness, center_row + half_thickness)
    image[bar_rows, padding:end_column] = WALL_COLOR
    cv2.putText(
        image,
        text=f"{meters:g} m",
        org=(end_column + 8, center_row + 7),
        fontFace=cv2.FONT_HERSHEY_SIMPLEX,
        fontScale=0.6,
        color=WALL_COLOR,
        thickness=1,
        lineType=cv2.LINE_AA,
    )
