"""Detecting predictions that are not depth, or not in meters."""

import numpy as np

from ..errors import Hint, InputError

MAX_SCALE_ERROR = 8.0  # a factor; a larger error comes from a wrong unit, not from the model
# The correlation between predicted and ground-truth log depth is about 0.9 for useful predictions,
# -0.9 for their inverses, and 0 for noise.
MIN_CORRELATION = -0.5


class PredictionValidator:
    """Collects each image's scale and correlation, and checks their medians over the dataset."""

    def __init__(self) -> None:
        self._scales: list[float] = []
        self._correlations: list[float] = []

    def add_image(self, predicted: np.ndarray, ground_truth: np.ndarray) -> None:
        """Add the (N,) depths of an image's valid pixels, before any alignment or clipping."""
        finite_mask = np.isfinite(predicted) & np.isfinite(ground_truth)
        if not finite_mask.any():
            return
        predicted = predicted[finite_mask]
        ground_truth = ground_truth[finite_mask]
        self._scales.append(float(np.median(predicted / ground_truth)))
        self._correlations.append(_compute_log_correlation(predicted, ground_truth))

    def check_depth_order(self) -> None:
        """Raise `InputError` if the predictions are empty, or are inverse depth."""
        if not self._correlations:
            raise InputError(
                "the predictions hold no positive, finite depth where the ground truth is valid"
            )
        correlation = np.median(self._correlations)
        if correlation < MIN_CORRELATION:
            raise InputError(
                f"the predictions' correlation with the ground truth is {correlation:.2f}, which "
                "indicates inverse depth (disparity); convert them to depth"
            )

    def check_unit(self) -> None:
        """Raise `InputError` if the scale is wrong by a factor of `MAX_SCALE_ERROR` or more."""
        if not self._scales:
            return
        scale = np.median(self._scales)
        if not 1 / MAX_SCALE_ERROR < scale < MAX_SCALE_ERROR:
            raise InputError(
                f"the predictions are {scale:.3g} times the ground truth, "
                "so one of them is not in meters",
                [
                    Hint("set the predictions' unit with {}", "prediction_scale"),
                    Hint("the ground truth's with {}", "depth_scale"),
                    Hint("or select a {} that aligns them", "protocol"),
                ],
            )


def _compute_log_correlation(predicted: np.ndarray, ground_truth: np.ndarray) -> float:
    """Return 0 if either array is constant."""
    if not np.ptp(predicted) or not np.ptp(ground_truth):
        return 0.0
    return float(np.corrcoef(np.log(predicted), np.log(ground_truth))[0, 1])
