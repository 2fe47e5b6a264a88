"""A panorama as a grid of 3D points in the world frame."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ..sphere.normals import depth_to_normals
from ..sphere.pose import Pose
from ..sphere.resample import pad_equirectangular, subsample_image
from ..sphere.rotation import compute_leveling_rotation
from ..sphere.window import Window
from .depth_panorama import DepthPanorama
from .ground_plane import GroundPlane, fit_ground_plane

POINT_CLOUD_HEIGHT = 1024  # rows of a full panorama: about two million points
GROUND_FIT_HEIGHT = 64  # rows of a full panorama; a plane needs few points
# With more sky than this fraction of its pixels, a scene is outdoors, where the ground may slope.
MAX_INDOOR_SKY_FRACTION = 0.01
# The step in log depth between adjacent pixels that is tolerated beyond what their slant explains,
# in a full panorama of REFERENCE_HEIGHT rows.
FLYING_PIXEL_THRESHOLD = 0.03
REFERENCE_HEIGHT = 256
SLANT_SAFETY_FACTOR = 2  # multiplies the step that a slant explains, because normals are inexact
MIN_INCIDENCE_COSINE = 0.02  # bounds the tolerated step on surfaces that are seen edge-on
BACKGROUND_DEPTH = 1e6  # meters; replaces sky and unknown depth where a finite value is needed


class PointCloud(NamedTuple):
    points: np.ndarray
    """(N, 3) meters."""
    normals: np.ndarray
    """(N, 3) unit vectors."""
    colors: np.ndarray
    """(N, 3) uint8 RGB."""


@dataclass(frozen=True, eq=False)
class PointMap:
    """A subsampled `DepthPanorama`, whose rays and normals are rotated into the world frame."""

    rays: np.ndarray
    """(H, W, 3) unit vectors, which start at `pose.position`."""
    depth: np.ndarray
    """(H, W) meters along the ray."""
    normals: np.ndarray
    """(H, W, 3) unit vectors that face the camera."""
    rgb: np.ndarray
    """(H, W, 3) uint8."""
    confidence: np.ndarray | None
    """(H, W) from 0 to 1."""
    window: Window
    pose: Pose
    """The transform from the image's frame to the frame of `rays`, including any leveling."""

    @classmethod
    def from_panorama(cls, panorama: DepthPanorama, max_height: int) -> PointMap:
        """Subsample `panorama` and apply its pose. Missing normals are computed from its depth.

        Args:
            max_height: The angular resolution is at most that of a full panorama of this many rows.
        """
        stride = compute_stride(panorama, max_height)
        height, width = panorama.depth.shape
        rays = panorama.window.rays(height, width, stride)
        depth = subsample_image(panorama.depth, stride)
        if panorama.normals is None:
            normals = depth_to_normals(depth, rays)
        else:
            normals = subsample_image(panorama.normals, stride)
        confidence = None
        if panorama.confidence is not None:
            confidence = subsample_image(panorama.confidence, stride)
        if panorama.pose.has_rotation:
            rays = _rotate_vectors(rays, panorama.pose.rotation)
            normals = _rotate_vectors(normals, panorama.pose.rotation)
        return cls(
            rays=rays,
            depth=depth,
            normals=normals,
            rgb=subsample_image(panorama.rgb, stride),
            confidence=confidence,
            window=panorama.window,
            pose=panorama.pose,
        )

    def level_to_floor(self) -> PointMap:
        """Rotate an indoor scene so that its floor is horizontal. Return any other unchanged."""
        sky_fraction = np.isinf(self.depth).mean()
        if sky_fraction >= MAX_INDOOR_SKY_FRACTION or self.ground_plane is None:
            return self
        rotation = compute_leveling_rotation(self.ground_plane.normal)
        return replace(
            self,
            rays=_rotate_vectors(self.rays, rotation),
            normals=_rotate_vectors(self.normals, rotation),
            pose=self.pose.rotate_about_camera(rotation),
        )

    @property
    def angular_step(self) -> float:
        """Radians between adjacent rows."""
        return (self.window.top - self.window.bottom) / len(self.depth)

    @cached_property
    def ground_plane(self) -> GroundPlane | None:
        fit_row_count, _ = self.window.compute_shape(GROUND_FIT_HEIGHT)
        stride = max(1, len(self.depth) // fit_row_count)
        return fit_ground_plane(
            subsample_image(self.rays, stride),
            subsample_image(self.depth, stride),
            subsample_image(self.normals, stride),
        )

    @cached_property
    def log_depth(self) -> np.ndarray:
        """(H, W) float32, finite everywhere."""
        finite_depth = np.where(np.isfinite(self.depth), self.depth, BACKGROUND_DEPTH)
        return np.log(finite_depth, dtype=np.float32)

    @cached_property
    def max_log_depth_step(self) -> np.ndarray:
        """(H, W) largest difference in log depth to an adjacent pixel of the same surface."""
        incidence_cosine = np.abs(np.einsum("ijk,ijk->ij", self.rays, self.normals))
        slant_per_radian = SLANT_SAFETY_FACTOR / np.fmax(incidence_cosine, MIN_INCIDENCE_COSINE)
        tolerance_per_radian = FLYING_PIXEL_THRESHOLD * REFERENCE_HEIGHT / np.pi
        return self.angular_step * (tolerance_per_radian + slant_per_radian)

    @cached_property
    def surface_mask(self) -> np.ndarray:
        """(H, W) False for sky, unknown depth and flying pixels.

        A flying pixel lies between two surfaces: its depth is discontinuous with both of its
        horizontal neighbors, or with both of its vertical neighbors.
        """
        center = self.log_depth
        padded = pad_equirectangular(center, 1, self.window)
        left_step = np.abs(padded[1:-1, :-2] - center)
        horizontal_step = np.minimum(left_step, np.abs(padded[1:-1, 2:] - center))
        upper_step = np.abs(padded[:-2, 1:-1] - center)
        vertical_step = np.minimum(upper_step, np.abs(padded[2:, 1:-1] - center))
        is_continuous = np.maximum(horizontal_step, vertical_step) <= self.max_log_depth_step
        return np.isfinite(self.depth) & is_continuous

    def compute_points(self, pixels: np.ndarray | tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """Return the (N, 3) world points of `pixels`: an (H, W) mask, or rows and columns."""
        points = self.rays[pixels] * self.depth[pixels][:, None]
        if self.pose.position.any():
            points += self.pose.position
        return points

    def cloud(self) -> PointCloud:
        """Return the points, normals and colors of the pixels in `surface_mask`."""
        mask = self.surface_mask
        return PointCloud(self.compute_points(mask), self.normals[mask], self.rgb[mask])


def compute_stride(panorama: DepthPanorama, max_height: int) -> int:
    """Return the subsampling stride that `PointMap.from_panorama` uses for `max_height`."""
    max_row_count, _ = panorama.window.compute_shape(max_height)
    return math.ceil(len(panorama.depth) / max_row_count)


def _rotate_vectors(vectors: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    return cv2.transform(vectors.astype(np.float32), rotation)
