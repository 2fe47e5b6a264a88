"""A triangle mesh from a point map."""

from typing import NamedTuple

import numpy as np

from .point_map import PointMap

# A triangle's diagonal spans up to sqrt(2) pixels, so its depth may vary more than one step's.
DIAGONAL_STEP_FACTOR = 1.5


class TriangleMesh(NamedTuple):
    points: np.ndarray
    """(N, 3) meters."""
    normals: np.ndarray
    """(N, 3) unit vectors."""
    uv_coordinates: np.ndarray
    """(N, 2) from 0 to 1, rightward and downward in the image."""
    faces: np.ndarray
    """(F, 3) vertex indices, counterclockwise as seen from the camera."""


def triangulate_point_map(point_map: PointMap) -> TriangleMesh:
    """Connect each 2x2 block of pixels by two triangles, except across depth discontinuities."""
    height, width = point_map.depth.shape
    # The first column is repeated after the last, as the seam needs two texture coordinates.
    column_count = width + 1 if point_map.window.wraps_horizontally else width
    vertex_grid = np.arange(height * column_count).reshape(height, column_count)
    pixel_indices = np.arange(height)[:, None] * width + np.arange(column_count) % width

    faces = np.concatenate([_triangulate_grid(vertex_grid), *_close_poles(vertex_grid, point_map)])
    corner_pixels = pixel_indices.ravel()[faces.T]
    faces = faces[_find_continuous_faces(corner_pixels, point_map)]

    is_referenced = np.zeros(vertex_grid.size, bool)
    is_referenced[faces] = True
    compacted_indices = np.cumsum(is_referenced) - 1
    rows, columns = np.divmod(np.flatnonzero(is_referenced), column_count)
    pixels = (rows, columns % width)
    return TriangleMesh(
        points=point_map.compute_points(pixels),
        normals=point_map.normals[pixels],
        uv_coordinates=np.column_stack([(columns + 0.5) / width, (rows + 0.5) / height]),
        faces=compacted_indices[faces],
    )


def _triangulate_grid(vertex_grid: np.ndarray) -> np.ndarray:
    """Return the (F, 3) faces of a 2D array of vertex indices."""
    top_left = vertex_grid[:-1, :-1]
    top_right = vertex_grid[:-1, 1:]
    bottom_left = vertex_grid[1:, :-1]
    bottom_right = vertex_grid[1:, 1:]
    lower_faces = np.dstack([top_left, bottom_left, bottom_right])
    upper_faces = np.dstack([top_left, bottom_right, top_right])
    return np.concatenate([lower_faces, upper_faces]).reshape(-1, 3)


def _close_poles(vertex_grid: np.ndarray, point_map: PointMap) -> list[np.ndarray]:
    """Return an (F, 3) triangle fan for each pole that the window surrounds."""
    window = point_map.window
    rings = []
    if window.wraps_horizontally and np.isclose(window.top, np.pi / 2):
        rings.append(vertex_grid[0])
    if window.wraps_horizontally and np.isclose(window.bottom, -np.pi / 2):
        rings.append(vertex_grid[-1, ::-1])
    # A ring's last vertex duplicates its first.
    return [np.column_stack(np.broadcast_arrays(ring[0], ring[1:-2], ring[2:-1])) for ring in rings]


def _find_continuous_faces(corner_pixels: np.ndarray, point_map: PointMap) -> np.ndarray:
    """Return an (F,) mask of the faces on one surface, given (3, F) row-major pixel indices."""
    log_depth = point_map.log_depth.ravel()[corner_pixels]
    max_step = point_map.max_log_depth_step.ravel()[corner_pixels].min(axis=0)
    is_continuous = np.ptp(log_depth, axis=0) <= DIAGONAL_STEP_FACTOR * max_step
    return is_continuous & point_map.surface_mask.ravel()[corner_pixels].all(axis=0)
