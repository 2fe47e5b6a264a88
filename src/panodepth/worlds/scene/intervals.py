"""Arithmetic on `(low, high)` intervals of one coordinate."""

import numpy as np

from .builder import Interval


def compute_length(interval: Interval) -> float:
    return interval[1] - interval[0]


def compute_center(interval: Interval) -> float:
    return (interval[0] + interval[1]) / 2


def compute_overlap(first: Interval, second: Interval) -> float:
    """Return the length of the intersection, or the negated distance between disjoint intervals."""
    return min(first[1], second[1]) - max(first[0], second[0])


def center_interval(center: float, half_length: float) -> Interval:
    return center - half_length, center + half_length


def expand_interval(interval: Interval, margin: float) -> Interval:
    """Move both ends outward by `margin`, or inward if it is negative."""
    return interval[0] - margin, interval[1] + margin


def compute_cell_centers(interval: Interval, cell_count: int) -> list[float]:
    """Divide `interval` into `cell_count` equal cells, and return their centers."""
    edges_and_centers = np.linspace(*interval, 2 * cell_count + 1)
    return edges_and_centers[1::2].tolist()
