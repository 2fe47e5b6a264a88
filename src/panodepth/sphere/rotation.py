"""Rotation matrices in the panorama's frame: x forward, y left and z up."""

import numpy as np


def rotation(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> np.ndarray:
    """Return the (3, 3) matrix `Rz(yaw) @ Ry(-pitch) @ Rx(roll)`, for angles in radians.

    A positive `yaw` rotates the x axis to the left, and a positive `pitch` rotates it up.
    """
    cos_yaw, cos_pitch, cos_roll = np.cos([yaw, pitch, roll])
    sin_yaw, sin_pitch, sin_roll = np.sin([yaw, pitch, roll])
    yaw_matrix = np.array([[cos_yaw, -sin_yaw, 0], [sin_yaw, cos_yaw, 0], [0, 0, 1]])
    pitch_matrix = np.array([[cos_pitch, 0, -sin_pitch], [0, 1, 0], [sin_pitch, 0, cos_pitch]])
    roll_matrix = np.array([[1, 0, 0], [0, cos_roll, -sin_roll], [0, sin_roll, cos_roll]])
    return yaw_matrix @ pitch_matrix @ roll_matrix


def compute_leveling_rotation(up: np.ndarray) -> np.ndarray:
    """Return the (3, 3) rotation without yaw that maps the unit vector `up` to +z."""
    return rotation(pitch=np.arcsin(np.clip(up[0], -1, 1)), roll=np.arctan2(up[1], up[2]))
