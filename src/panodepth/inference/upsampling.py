"""Edge-preserving upsampling from the network's resolution to the input image's.

A cell is a 2x2 block of coarse pixels, indexed by its top left pixel. Maps are padded by one pixel,
so that each output pixel lies in a cell.
"""

import cv2
import numpy as np

from ..sphere.resample import pad_equirectangular
from ..sphere.window import FULL_SPHERE, Window

EDGE_THRESHOLD = 0.08  # the log depth range in a cell above which it holds an edge
# A slanted surface has a large range in all its cells, which raises the threshold.
SLOPE_WEIGHT = 2
MAX_SLOPE = 0.15  # log depth per cell; limits how much a slope raises the threshold
# A corner's cost is the L1 difference of 8-bit RGB colors, plus this weight times the squared
# distance in coarse pixels.
DISTANCE_COST = 36.0
CHUNK_SIZE = 1 << 16  # edge pixels processed at a time, to bound memory


class GuidedUpsampler:
    """Interpolates maps bilinearly on surfaces, and copies from one side at depth edges.

    At an edge, an output pixel takes its cell's corner that is closest in color and position.

    Args:
        log_depth: (h, w) float32, which locates the edges. It is ignored on sky.
        sky_mask: (h, w) bool. Its boundary is always an edge.
        coarse_rgb: (h, w, 3) uint8, `rgb` downsampled.
        rgb: (H, W, 3) uint8, the guide image, whose size the output has.
        window: The part of the sphere that these arrays cover.
    """

    def __init__(
        self,
        log_depth: np.ndarray,
        sky_mask: np.ndarray,
        *,
        coarse_rgb: np.ndarray,
        rgb: np.ndarray,
        window: Window = FULL_SPHERE,
    ) -> None:
        self._window = window
        self._height, self._width = rgb.shape[:2]
        coarse_height, coarse_width = log_depth.shape
        # The fractional coordinates of the output pixels in the padded coarse map.
        self._rows = (np.arange(self._height) + 0.5) * coarse_height / self._height + 0.5
        self._columns = (np.arange(self._width) + 0.5) * coarse_width / self._width + 0.5
        self._padded_sky_mask = self._pad_map(sky_mask)
        edge_cells = _detect_edge_cells(self._pad_map(log_depth), self._padded_sky_mask)
        self._edge_indices = np.flatnonzero(self._expand_cells(edge_cells))
        self._source_indices = self._select_sources(self._pad_map(coarse_rgb), rgb)

    def upsample_map(self, values: np.ndarray) -> np.ndarray:
        """Return the (H, W, *C) version of a finite (h, w, *C) float32 map."""
        upsampled = cv2.resize(values, (self._width, self._height), interpolation=cv2.INTER_LINEAR)
        if self._window.wraps_horizontally:
            self._interpolate_across_seam(values, upsampled)
        self._copy_edge_pixels(self._pad_map(values), upsampled)
        return upsampled

    def upsample_sky_mask(self) -> np.ndarray:
        """Return the (H, W) version of `sky_mask`, with the same edges as the other maps."""
        upsampled = self._expand_cells(self._padded_sky_mask)
        self._copy_edge_pixels(self._padded_sky_mask, upsampled)
        return upsampled

    def _pad_map(self, values: np.ndarray) -> np.ndarray:
        return pad_equirectangular(values, 1, self._window)

    def _expand_cells(self, cell_values: np.ndarray) -> np.ndarray:
        """Return the (H, W) value of each output pixel's cell."""
        # Rows are expanded last, because that step produces more data and can copy contiguous rows.
        expanded_columns = cell_values.take(self._columns.astype(int), axis=1)
        return expanded_columns.take(self._rows.astype(int), axis=0)

    def _select_sources(self, padded_rgb: np.ndarray, rgb: np.ndarray) -> np.ndarray:
        """Return, for each edge pixel, the flat index of the padded coarse pixel that it copies."""
        padded_width = padded_rgb.shape[1]
        corner_offsets = np.array([0, 1, padded_width, padded_width + 1])
        coarse_colors = padded_rgb.reshape(-1, 3).T.astype(np.float32, order="C")  # (3, pixels)
        flat_rgb = rgb.reshape(-1, 3)
        source_indices = np.empty_like(self._edge_indices)
        for start in range(0, len(self._edge_indices), CHUNK_SIZE):
            chunk = slice(start, start + CHUNK_SIZE)
            pixel_indices = self._edge_indices[chunk]  # (N,)
            rows, columns = np.divmod(pixel_indices, self._width)
            row_fractions, cell_rows = np.modf(self._rows[rows])
            column_fractions, cell_columns = np.modf(self._columns[columns])
            cell_indices = (cell_rows * padded_width + cell_columns).astype(int)
            corner_indices = cell_indices + corner_offsets[:, None]  # (4, N)
            corner_colors = coarse_colors.take(corner_indices, axis=1)  # (3, 4, N)
            colors = flat_rgb.take(pixel_indices, axis=0).T.astype(np.float32, order="C")  # (3, N)
            costs = np.abs(corner_colors - colors[:, None]).sum(0)  # (4, N)
            # Squared distances relative to the top left corner's: (1 - f)**2 - f**2 = 1 - 2f.
            costs[1::2] += DISTANCE_COST * (1 - 2 * column_fractions)  # the right corners
            costs[2:] += DISTANCE_COST * (1 - 2 * row_fractions)  # the bottom corners
            source_indices[chunk] = cell_indices + corner_offsets[costs.argmin(0)]
        return source_indices

    def _copy_edge_pixels(self, padded: np.ndarray, upsampled: np.ndarray) -> None:
        flat_shape = (-1, *padded.shape[2:])
        source_values = padded.reshape(flat_shape).take(self._source_indices, axis=0)
        upsampled.reshape(flat_shape, copy=False)[self._edge_indices] = source_values

    def _interpolate_across_seam(self, values: np.ndarray, upsampled: np.ndarray) -> None:
        """Correct the outer columns of `upsampled`, where OpenCV repeats the border."""
        seam_columns = np.flatnonzero((self._columns < 1) | (self._columns > values.shape[1]))
        borders = cv2.resize(np.ascontiguousarray(values[:, [-1, 0]]), (2, self._height))
        channel_axes = [1] * (values.ndim - 2)
        weights = (self._columns[seam_columns] % 1).reshape(-1, *channel_axes)
        upsampled[:, seam_columns] = borders[:, :1] * (1 - weights) + borders[:, 1:] * weights


def _detect_edge_cells(log_depth: np.ndarray, sky_mask: np.ndarray) -> np.ndarray:
    """Return a bool mask of the cells that contain an edge.

    A cell contains an edge if it is on the sky's boundary, or if its log depth range exceeds a
    threshold that rises with the smallest range in its 3x3 neighborhood.
    """
    cell_kernel = np.ones((2, 2), np.uint8)
    ranges = cv2.morphologyEx(log_depth, cv2.MORPH_GRADIENT, cell_kernel, anchor=(0, 0))
    sky = sky_mask.astype(np.uint8)
    sky_boundary = cv2.morphologyEx(sky, cv2.MORPH_GRADIENT, cell_kernel, anchor=(0, 0)) > 0
    ranges[sky_mask] = 0
    ranges[sky_boundary] = np.inf
    slopes = cv2.erode(ranges, np.ones((3, 3), np.uint8))  # the smallest range nearby
    return ranges > EDGE_THRESHOLD + SLOPE_WEIGHT * np.minimum(slopes, MAX_SLOPE)
