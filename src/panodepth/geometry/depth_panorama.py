"""The maps of one equirectangular view, with the pose of its camera."""

from dataclasses import dataclass, field

import numpy as np

from ..sphere.pose import Pose
from ..sphere.window import FULL_SPHERE, Window


@dataclass(frozen=True, eq=False)
class DepthPanorama:
    """The input of every 3D feature. A stereo image has one instance per eye.

    The maps are aligned pixel for pixel, and are in the image's frame.
    """

    rgb: np.ndarray = field(repr=False)
    """(H, W, 3) uint8."""
    depth: np.ndarray = field(repr=False)
    """(H, W) float32 meters along the ray; inf is sky, and NaN is unknown."""
    normals: np.ndarray | None = field(default=None, repr=False)
    """(H, W, 3) float32 unit vectors that face the camera."""
    confidence: np.ndarray | None = field(default=None, repr=False)
    """(H, W) float32 from 0 to 1; higher where the depth is more likely to be accurate."""
    window: Window = FULL_SPHERE
    """The angular bounds of the maps."""
    pose: Pose = field(default_factory=Pose)
    """From the image's frame to the world frame."""
