"""Surface normals from depth, for models that predict none."""

import numpy as np

from .rays import normalize_vectors


def depth_to_normals(depth: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Return (H, W, 3) unit normals that face the camera, for (H, W) depth along (H, W, 3) rays.

    Where there is no surface, the normal is the negated ray.
    """
    points = rays * np.where(np.isfinite(depth), depth, np.nan)[..., None]
    horizontal_tangents = _compute_tangents(points, axis=1)
    vertical_tangents = _compute_tangents(points, axis=0)
    normals = normalize_vectors(np.cross(horizontal_tangents, vertical_tangents))
    normals *= -np.sign(np.einsum("ijk,ijk->ij", normals, rays))[..., None]
    valid_mask = np.abs(normals).sum(-1, keepdims=True) > 0.5  # false for zero and for NaN
    return np.where(valid_mask, normals, -rays)


def _compute_tangents(points: np.ndarray, axis: int) -> np.ndarray:
    """Return unit tangents toward the nearer neighbor on `axis`, which avoids depth edges."""
    differences = np.diff(points, axis=axis, prepend=np.float32("nan"), append=np.float32("nan"))
    backward = np.delete(differences, -1, axis)
    forward = np.delete(differences, 0, axis)
    use_backward = _compute_squared_lengths(backward) < _compute_squared_lengths(forward)
    return normalize_vectors(np.where(use_backward[..., None], backward, forward))


def _compute_squared_lengths(vectors: np.ndarray) -> np.ndarray:
    """NaN vectors are infinitely long."""
    return np.nan_to_num(np.square(vectors).sum(-1), nan=np.inf)
