"""Robust fit of the ground plane under the camera."""

from dataclasses import dataclass

import numpy as np

from ..sphere.normals import depth_to_normals

# Rays less than 12° below the horizon meet the ground too far away for accurate depth.
MAX_RAY_Z = -np.sin(np.radians(12))
MIN_NORMAL_Z = np.cos(np.radians(30))  # a surface that slopes by more than 30° is not ground
MIN_CANDIDATE_FRACTION = 0.01  # candidate pixels / all pixels; fewer give no reliable fit
# The fraction of the candidates' solid angle that a plane must cover. The visible floor of a
# furnished room exceeds it.
MIN_SUPPORT_FRACTION = 0.15
# A point supports a plane if their separation is below this fraction of the plane's distance.
RELATIVE_TOLERANCE = 0.04
# Refinement accepts more distant points, because the initial normal is inexact.
REFINEMENT_TOLERANCE = 2 * RELATIVE_TOLERANCE
MIN_DISTANCE = 1e-3  # meters; keeps the logarithm finite
HYPOTHESIS_COUNT = 100
REFINEMENT_ITERATIONS = 4


@dataclass(frozen=True)
class GroundPlane:
    normal: np.ndarray
    """(3,) unit normal, in the frame of the rays."""
    distance: float
    """Meters from the camera to the plane."""


def fit_ground_plane(
    rays: np.ndarray, depth: np.ndarray, normals: np.ndarray | None
) -> GroundPlane | None:
    """Return the lowest large and roughly horizontal plane: the floor, rather than a table.

    Args:
        rays: (H, W, 3) unit vectors, in a frame whose z is roughly up.
        depth: (H, W) meters along the rays.
        normals: (H, W, 3) unit vectors in the same frame, or None to compute them from `depth`.

    Returns:
        The plane, or None if too few pixels are horizontal or the fitted plane is too steep.
    """
    if normals is None:
        normals = depth_to_normals(depth, rays)
    is_below_camera = rays[..., 2] < MAX_RAY_Z
    is_horizontal = normals[..., 2] > MIN_NORMAL_Z
    candidate_mask = is_below_camera & is_horizontal & np.isfinite(depth)
    if candidate_mask.sum() < MIN_CANDIDATE_FRACTION * candidate_mask.size:
        return None
    points = rays[candidate_mask] * depth[candidate_mask, None]
    # A pixel's angular width is proportional to its solid angle.
    weights = np.linalg.norm(np.gradient(rays, axis=1)[candidate_mask], axis=1)
    normal = np.median(normals[candidate_mask], axis=0)
    normal /= np.linalg.norm(normal)
    distance = _find_lowest_plane_distance(-points @ normal, weights)

    for _ in range(REFINEMENT_ITERATIONS):
        inlier_mask = np.abs(points @ normal + distance) < REFINEMENT_TOLERANCE * distance
        normal, distance = _fit_least_squares_plane(points[inlier_mask], weights[inlier_mask])
    return GroundPlane(normal, float(distance)) if normal[2] > MIN_NORMAL_Z else None


def _find_lowest_plane_distance(vertical_distances: np.ndarray, weights: np.ndarray) -> np.floating:
    """Return the largest distance below the camera that enough of the (N,) points support."""
    log_distances = np.log(np.maximum(vertical_distances, MIN_DISTANCE))
    hypotheses = np.linspace(log_distances.min(), log_distances.max(), HYPOTHESIS_COUNT)
    support = (np.abs(log_distances - hypotheses[:, None]) < RELATIVE_TOLERANCE) @ weights
    min_support = min(MIN_SUPPORT_FRACTION * weights.sum(), support.max())
    distance: np.floating = np.exp(hypotheses[support >= min_support][-1])
    return distance


def _fit_least_squares_plane(
    points: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.floating]:
    """Return the unit normal and the distance of the plane `coefficients @ point = -1`.

    Each residual is divided by its point's range, because depth error grows with range.
    """
    row_scales = np.sqrt(weights) / np.linalg.norm(points, axis=1)
    coefficients, *_ = np.linalg.lstsq(points * row_scales[:, None], -row_scales)
    distance = 1 / np.linalg.norm(coefficients)
    return coefficients * distance, distance
