"""Evaluation protocols: the depth range, alignment and averaging of each published table."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from .metrics import Logarithm

MIN_PREDICTED_DEPTH = 0.1  # meters; predictions are clipped to it so that their logarithm exists


class DepthComparison(NamedTuple):
    """The pixels of one image that a protocol scores."""

    valid_mask: np.ndarray
    """(H, W) bool, true for N pixels."""
    predicted: np.ndarray
    """(N,) float64 meters, aligned and clipped."""
    ground_truth: np.ndarray
    """(N,) float64 meters, clipped."""


@dataclass(frozen=True, kw_only=True)
class EvaluationProtocol:
    min_depth: float
    """In meters. Only ground truth beyond it is scored."""
    max_depth: float
    """In meters. Ground truth beyond it is not scored, unless `is_capped`."""
    is_capped: bool = False
    """Whether sky and all depth beyond `max_depth` are scored as `max_depth`.

    Errors are then fractions of `max_depth`, instead of meters.
    """
    alignment: Literal["none", "median", "disparity"] = "none"
    logarithm: Logarithm = "log10"
    averaging: Literal["per image", "pooled pixels"] = "per image"

    @property
    def length_unit(self) -> float:
        """The unit of the errors, in meters."""
        return self.max_depth if self.is_capped else 1

    def format_description(self) -> str:
        """Return the text that `scores.json` stores for this protocol."""
        depth_range = f"truth from {self.min_depth:g} to {self.max_depth:g} m"
        if self.is_capped:
            depth_range = f"all truth, capped at {self.max_depth:g} m and divided by it"
        return (
            f"{depth_range}; alignment {self.alignment}; "
            f"{self.logarithm} RMSE; mean {self.averaging}"
        )

    def clip_prediction(self, depth: np.ndarray) -> np.ndarray:
        """Clip to the depth range. Sky and missing values become `max_depth`."""
        finite_depth = np.nan_to_num(depth, nan=self.max_depth, posinf=self.max_depth)
        return finite_depth.clip(MIN_PREDICTED_DEPTH, self.max_depth)

    def compare_depth(
        self, predicted_map: np.ndarray, ground_truth_map: np.ndarray
    ) -> DepthComparison:
        """Select, align and clip the pixels to score from two (H, W) depth maps in meters."""
        valid_mask = ground_truth_map > self.min_depth
        if not self.is_capped:
            valid_mask &= ground_truth_map <= self.max_depth
        predicted = predicted_map[valid_mask].astype(float)
        ground_truth = ground_truth_map[valid_mask].astype(float).clip(max=self.max_depth)
        has_depth = np.isfinite(predicted) & (predicted > 0)
        if self.alignment != "none" and has_depth.any():
            predicted[has_depth] = self._align_depth(predicted[has_depth], ground_truth[has_depth])
        return DepthComparison(valid_mask, self.clip_prediction(predicted), ground_truth)

    def _align_depth(self, predicted: np.ndarray, ground_truth: np.ndarray) -> np.ndarray:
        if self.alignment == "median":
            return predicted * (np.median(ground_truth) / np.median(predicted))
        # The least-squares scale and shift in disparity.
        design_matrix = np.column_stack([1 / predicted, np.ones(len(predicted))])
        scale_and_shift = np.linalg.lstsq(design_matrix, 1 / ground_truth)[0]
        aligned_disparity = design_matrix @ scale_and_shift
        return 1 / aligned_disparity.clip(min=1 / self.max_depth)


PROTOCOLS = {
    "indoor": EvaluationProtocol(min_depth=0.1, max_depth=10),
    "outdoor": EvaluationProtocol(min_depth=0.1, max_depth=80),
    "spherefusion": EvaluationProtocol(min_depth=0.1, max_depth=16),
    "spherefusion-360d": EvaluationProtocol(min_depth=0.1, max_depth=10),
    "unifuse": EvaluationProtocol(min_depth=0, max_depth=10),
    "omnifusion": EvaluationProtocol(
        min_depth=0.1,
        max_depth=8,
        alignment="median",
        logarithm="natural",
        averaging="pooled pixels",
    ),
    "omnifusion-matterport3d": EvaluationProtocol(
        min_depth=0.1,
        max_depth=10,
        alignment="median",
        logarithm="natural",
        averaging="pooled pixels",
    ),
    "360monodepth": EvaluationProtocol(min_depth=0, max_depth=10, alignment="disparity"),
    "ubotnet": EvaluationProtocol(min_depth=0, max_depth=150, is_capped=True),
}
