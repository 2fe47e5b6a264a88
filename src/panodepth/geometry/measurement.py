"""Lengths in a scene, and the scale factors that make them match known lengths."""

import math

import numpy as np

from ..errors import InputError, ParameterError
from .depth_panorama import DepthPanorama
from .point_map import GROUND_FIT_HEIGHT, PointMap

PICK_TOLERANCE = np.radians(0.25)  # a point within this angle of a ray counts as on the ray
MAX_PICK_ANGLE = 8 * PICK_TOLERANCE  # the limit for the closest point if none is on the ray
SAME_SURFACE_DISTANCE_RATIO = 1.02  # distance / first point's distance; larger means occluded


def estimate_camera_height(panorama: DepthPanorama) -> float | None:
    """Return the meters from the camera to the ground plane, or None if none is found."""
    point_map = PointMap.from_panorama(panorama, GROUND_FIT_HEIGHT).level_to_floor()
    return point_map.ground_plane.distance if point_map.ground_plane else None


def compute_scale_from_camera_height(
    panorama: DepthPanorama, camera_height: float, image_name: str
) -> float:
    """Return the factor for the depth that puts the ground `camera_height` meters below the camera.

    Raises:
        InputError: If no ground plane is found. The message starts with `image_name`.
        ParameterError: If `camera_height` is not positive and finite.
    """
    _check_length("camera_height", camera_height)
    estimated_height = estimate_camera_height(panorama)
    if estimated_height is None:
        raise InputError(f"{image_name}: shows no ground to measure the camera's height from")
    return camera_height / estimated_height


def measure_distance(start: np.ndarray, end: np.ndarray) -> float:
    return float(np.linalg.norm(end - start))


def compute_scale_from_length(start: np.ndarray, end: np.ndarray, true_length: float) -> float:
    """Return the factor that puts the (3,) points `start` and `end` `true_length` meters apart.

    Raises:
        InputError: If the points coincide.
        ParameterError: If `true_length` is not positive and finite.
    """
    _check_length("true_length", true_length)
    measured_length = measure_distance(start, end)
    if measured_length == 0:
        raise InputError("the endpoints of the measurement coincide; expected two distinct points")
    return true_length / measured_length


def pick_point(points: np.ndarray, origin: np.ndarray, direction: np.ndarray) -> np.ndarray | None:
    """Return the first of the (N, 3) `points` on the ray from `origin` along `direction`.

    If no point is on the ray, return the closest one within `MAX_PICK_ANGLE`, or else None.
    """
    unit_direction = (direction / np.linalg.norm(direction)).astype(np.float32)
    offsets = points - origin.astype(np.float32)
    axial_distances = offsets @ unit_direction
    squared_distances = np.einsum("ij,ij->i", offsets, offsets)
    radial_distances = np.sqrt(np.maximum(squared_distances - axial_distances**2, 0))
    angles = radial_distances / np.maximum(axial_distances, 1e-6)  # small-angle approximation
    angles[axial_distances <= 0] = np.inf
    min_angle = angles.min(initial=np.inf)
    if min_angle > MAX_PICK_ANGLE:
        return None
    candidates = np.flatnonzero(angles <= max(PICK_TOLERANCE, min_angle))
    max_distance = SAME_SURFACE_DISTANCE_RATIO * axial_distances[candidates].min()
    unoccluded = candidates[axial_distances[candidates] < max_distance]
    return points[unoccluded[angles[unoccluded].argmin()]]


def _check_length(parameter: str, length: float) -> None:
    if not 0 < length < math.inf:
        raise ParameterError(parameter, length, expected="a positive number of meters")
