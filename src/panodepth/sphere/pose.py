"""The orientation and position of a camera."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Pose:
    """The rigid transform `rotation @ point + position`, from an image's frame to the world frame.

    In the world frame, z is up. For a single image, the world frame's origin is the camera.
    The default pose is the identity.
    """

    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    """(3, 3) rotation matrix."""
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """(3,) position of the camera in the world frame, in meters."""

    @property
    def has_rotation(self) -> bool:
        return not np.array_equal(self.rotation, np.eye(3))

    def transform_points(self, points: np.ndarray) -> np.ndarray:
        """Return (..., 3) `points`, given in the image's frame, in the world frame."""
        return points @ self.rotation.T + self.position

    def rotate_about_camera(self, rotation: np.ndarray) -> Pose:
        """Return the pose after a further (3, 3) `rotation`, which is given in the world frame."""
        return Pose(rotation @ self.rotation, self.position)
