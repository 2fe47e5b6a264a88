"""Conversion of a network's log depth and sky logits to the depth convention."""

import numpy as np


def log_depth_to_depth(log_depth: np.ndarray, sky_logits: np.ndarray | None) -> np.ndarray:
    """Return the depth in meters, which is infinite where `sky_logits` is positive.

    Both maps have the same shape. `sky_logits` is None for a network without a sky head.
    """
    depth = np.exp(log_depth)
    if sky_logits is not None:
        depth[sky_logits > 0] = np.inf
    return depth
