"""Temporal smoothing of the depth scale in a video."""

import numpy as np

from .result import Result

SMOOTHING_WINDOW_FRAMES = 60
# A lasting change of over 28% in the estimated height is a scene cut or another camera mount.
LOG_HEIGHT_JUMP_THRESHOLD = 0.25
MAX_CONSECUTIVE_OUTLIERS = 5


class ScaleSmoother:
    """Rescales consecutive results so that the camera's height above the ground is stable.

    Args:
        camera_height: The height in meters, or None for a running mean of the estimated heights.
    """

    def __init__(self, camera_height: float | None) -> None:
        self._camera_height = camera_height
        self._mean_log_height = 0.0
        self._frame_count = 0  # frames with a ground plane since the last scene cut
        self._outlier_count = 0
        self._scale_factor = 1.0

    def rescale_result(self, result: Result) -> Result:
        """Rescale the next frame's result. A frame without ground reuses the last factor.

        Raises:
            InputError: If `camera_height` was given and the first frame has no ground plane.
        """
        estimated_height = result.camera_height
        if estimated_height is not None:
            target_height = self._camera_height
            if target_height is None:
                target_height = self._update_mean_height(np.log(estimated_height))
            self._scale_factor = target_height / estimated_height
            self._frame_count += 1
        elif self._camera_height is not None and self._frame_count == 0:
            # There is no earlier factor to reuse, so this call raises the "no ground" error.
            return result.scale_to_camera_height(self._camera_height)
        return result.scaled(self._scale_factor)

    def _update_mean_height(self, log_height: float) -> float:
        """Add `log_height` to the running mean, and return the mean height in meters."""
        is_outlier = abs(log_height - self._mean_log_height) > LOG_HEIGHT_JUMP_THRESHOLD
        self._outlier_count = self._outlier_count + 1 if is_outlier else 0
        if self._outlier_count > MAX_CONSECUTIVE_OUTLIERS:  # Scene cut: restart the mean.
            self._frame_count = 0
            self._outlier_count = 0
        window_size = min(self._frame_count + 1, SMOOTHING_WINDOW_FRAMES)
        self._mean_log_height += (log_height - self._mean_log_height) / window_size
        return float(np.exp(self._mean_log_height))
