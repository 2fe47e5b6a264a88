"""AbsRel by latitude and by distance, over all valid pixels of a dataset."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..sphere.rays import compute_latitudes
from .protocols import DepthComparison

LATITUDE_BIN_EDGES = (-90, -60, -30, 0, 30, 60, 90)  # degrees
DISTANCE_BIN_EDGES = (0, 1, 2, 4, 8, 16, 32, 150)  # meters of ground truth


class ErrorHistogram:
    """The running mean of an error in each bin of another quantity."""

    def __init__(self, bin_edges: Sequence[float]) -> None:
        self._bin_edges = bin_edges
        self._error_sums = np.zeros(len(bin_edges) - 1)
        self._pixel_counts = np.zeros(len(bin_edges) - 1)

    def add_pixels(self, values: np.ndarray, errors: np.ndarray) -> None:
        """Add each of the (N,) `errors` to the bin of its element of `values`."""
        self._error_sums += np.histogram(values, self._bin_edges, weights=errors)[0]
        self._pixel_counts += np.histogram(values, self._bin_edges)[0]

    def compute_means(self) -> dict[str, float]:
        """Return the mean error of each nonempty bin, by a label such as "2 to 4"."""
        means = {}
        for index, (lower_edge, upper_edge) in enumerate(pairwise(self._bin_edges)):
            if self._pixel_counts[index]:
                mean_error = self._error_sums[index] / self._pixel_counts[index]
                means[f"{lower_edge} to {upper_edge}"] = float(mean_error)
        return means


class AbsRelHistograms:
    def __init__(self) -> None:
        self.by_latitude = ErrorHistogram(LATITUDE_BIN_EDGES)
        self.by_distance = ErrorHistogram(DISTANCE_BIN_EDGES)

    def add_image(self, comparison: DepthComparison) -> None:
        valid_mask, predicted, ground_truth = comparison
        relative_errors = np.abs(predicted - ground_truth) / ground_truth
        row_latitudes = np.degrees(compute_latitudes(len(valid_mask)))
        latitude_map = np.broadcast_to(row_latitudes[:, None], valid_mask.shape)
        self.by_latitude.add_pixels(latitude_map[valid_mask], relative_errors)
        self.by_distance.add_pixels(ground_truth, relative_errors)
