"""The vanishing point of a panorama's vertical edges.

A straight edge lies on a great circle. It is vertical if that circle passes through the up vector,
that is, if the circle's normal is perpendicular to the up vector.
"""

import cv2
import numpy as np

from ..sphere.rays import angles_to_rays, normalize_vectors
from ..sphere.rotation import compute_leveling_rotation
from ..sphere.window import Window

# Edge detection.
SCHARR_SCALE = 1 / 32  # converts the response of the Scharr filter to gray levels per pixel
TENSOR_KERNEL_SIZE = (5, 5)  # pixels over which the structure tensor is averaged
MIN_COHERENCE = 0.85  # the structure tensor's coherence is 1 on a perfectly straight edge
MIN_GRADIENT = 1.5  # gray levels per pixel
BORDER_MARGIN = 3  # pixels; the radius of the gradient and tensor filters together
MASK_KERNEL_SIZE = (9, 9)  # excludes the pixels whose filters read masked pixels
MAX_LATITUDE_SINE = 0.92  # 67 degrees; nearer to a pole, straight edges are too curved
MAX_EDGE_COUNT = 5000

# The search.
INLIER_TOLERANCE = np.radians(2.0)  # the largest angle from an inlier's circle to the up vector
SEARCH_TOLERANCE = 1.5 * INLIER_TOLERANCE  # covers the spacing of the candidates
SEARCH_EDGE_COUNT = 1500
CANDIDATE_DENSITY = 1400  # the candidate count is this value times (search radius in radians)**2
MIN_CANDIDATE_COUNT = 20
GOLDEN_ANGLE = 2.39996  # radians; spreads the points of a spiral evenly
REFINEMENT_ITERATIONS = 6
REFINEMENT_DAMPING = 0.002  # relative to the total inlier weight

# The peak test, against a ring of nearby directions.
RING_RADIUS = np.radians(8)
RING_POINT_COUNT = 12
MIN_PEAK_SIGNIFICANCE = 1.5  # Poisson standard deviations above the ring's largest vote count
MIN_PEAK_RATIO = 1.5  # the peak's support / the ring's mean support


class VanishingPointEstimator:
    """Scores up vectors by the edges of one image. All up vectors are of unit length.

    Args:
        rgb: (H, W, 3) uint8, with square pixels.
        window: The part of the sphere that `rgb` covers.
        valid_mask: (H, W) bool, false at pixels to ignore.
    """

    def __init__(self, rgb: np.ndarray, window: Window, valid_mask: np.ndarray) -> None:
        rays = window.rays(*rgb.shape[:2])
        edge_rays, gradient_angles = _detect_edges(rgb, rays, valid_mask)
        cos_latitudes = np.hypot(edge_rays[:, 0], edge_rays[:, 1])
        east = np.cross(edge_rays, (0, 0, 1)) / cos_latitudes[:, None]
        south = np.cross(edge_rays, east)
        east_gradients = np.cos(gradient_angles) / cos_latitudes
        south_gradients = np.sin(gradient_angles)
        gradients = east_gradients[:, None] * east + south_gradients[:, None] * south
        self._circle_normals = normalize_vectors(gradients).astype(np.float32)  # (E, 3)
        self._weights = cos_latitudes  # (E,) proportional to each pixel's solid angle

    def compute_support(
        self,
        up_vectors: np.ndarray,
        tolerance: float = INLIER_TOLERANCE,
        max_edge_count: int | None = None,
    ) -> np.ndarray:
        """Return the weighted fraction of edges that are vertical, for each of (N, 3) up vectors.

        An edge's vote falls to zero as its circle misses the up vector by `tolerance` radians.
        """
        weights = self._weights[:max_edge_count]
        circle_normals = self._circle_normals[:max_edge_count]
        residuals = (up_vectors / tolerance).astype(np.float32) @ circle_normals.T  # (N, E)
        squared_residuals = np.square(residuals, out=residuals)
        votes = np.maximum(1 - squared_residuals, 0, out=squared_residuals)
        return votes @ weights / max(weights.sum(), 1e-6)

    def find_vanishing_point(self, center: np.ndarray, radius: float) -> np.ndarray:
        """Return the best supported up vector within `radius` radians of `center`, refined."""
        candidate_count = max(MIN_CANDIDATE_COUNT, int(CANDIDATE_DENSITY * radius**2))
        indices = np.arange(candidate_count)
        latitudes = np.pi / 2 - radius * np.sqrt(indices / candidate_count)
        spiral = angles_to_rays(latitudes, GOLDEN_ANGLE * indices)
        candidates = spiral @ compute_leveling_rotation(center)
        support = self.compute_support(candidates, SEARCH_TOLERANCE, SEARCH_EDGE_COUNT)
        return self._refine_up_vector(candidates[support.argmax()])

    def is_peak(self, up: np.ndarray) -> bool:
        """Whether significantly more edges support `up` than any direction on a ring around it."""
        longitudes = np.linspace(0, 2 * np.pi, RING_POINT_COUNT, endpoint=False)
        ring = angles_to_rays(np.array(np.pi / 2 - RING_RADIUS), longitudes)
        up_vectors = np.vstack([up, ring @ compute_leveling_rotation(up)])
        support, *ring_support = self.compute_support(up_vectors)
        edge_count = len(self._weights)
        excess_votes = (support - max(ring_support)) * edge_count
        is_significant = excess_votes > MIN_PEAK_SIGNIFICANCE * np.sqrt(support * edge_count)
        return bool(is_significant and support > MIN_PEAK_RATIO * np.mean(ring_support))

    def _refine_up_vector(self, up: np.ndarray) -> np.ndarray:
        """Make `up` perpendicular to the inliers' circle normals, by inverse iteration."""
        for _ in range(REFINEMENT_ITERATIONS):
            residuals = self._circle_normals @ up / SEARCH_TOLERANCE
            inlier_weights = self._weights * np.maximum(1 - residuals**2, 0)
            scatter = (self._circle_normals.T * inlier_weights) @ self._circle_normals
            damping = REFINEMENT_DAMPING * inlier_weights.sum() + 1e-6
            up = normalize_vectors(np.linalg.solve(scatter + damping * np.eye(3), up))
        return up


def _detect_edges(
    rgb: np.ndarray, rays: np.ndarray, valid_mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (E, 3) rays and (E,) gradient angles of straight-edge pixels, shuffled."""
    gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    gradient_x = cv2.Scharr(gray, ddepth=-1, dx=1, dy=0, scale=SCHARR_SCALE)
    gradient_y = cv2.Scharr(gray, ddepth=-1, dx=0, dy=1, scale=SCHARR_SCALE)
    tensor_xx = cv2.blur(gradient_x**2, TENSOR_KERNEL_SIZE)
    tensor_xy = cv2.blur(gradient_x * gradient_y, TENSOR_KERNEL_SIZE)
    tensor_yy = cv2.blur(gradient_y**2, TENSOR_KERNEL_SIZE)
    trace = tensor_xx + tensor_yy
    diagonal_difference = tensor_xx - tensor_yy
    edge_mask = diagonal_difference**2 + 4 * tensor_xy**2 > (MIN_COHERENCE * trace) ** 2
    # Only the middle of an edge has a gradient above the local mean.
    edge_mask &= gradient_x**2 + gradient_y**2 > np.maximum(trace, MIN_GRADIENT**2)
    edge_mask &= np.abs(rays[..., 2]) < MAX_LATITUDE_SINE
    if not valid_mask.all():
        edge_mask &= cv2.erode(valid_mask.astype(np.uint8), np.ones(MASK_KERNEL_SIZE, np.uint8)) > 0
    edge_mask[:BORDER_MARGIN] = edge_mask[-BORDER_MARGIN:] = False
    edge_mask[:, :BORDER_MARGIN] = edge_mask[:, -BORDER_MARGIN:] = False
    indices = np.random.default_rng(0).permutation(np.flatnonzero(edge_mask))[:MAX_EDGE_COUNT]
    gradient_angles = np.arctan2(2 * tensor_xy.flat[indices], diagonal_difference.flat[indices]) / 2
    return rays.reshape(-1, 3)[indices], gradient_angles
