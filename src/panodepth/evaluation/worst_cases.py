"""Keeping and drawing the images with the highest AbsRel."""

import heapq
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..datasets.sample import Sample, resize_nearest
from ..visualization.colormap import colorize_depth, compute_log_depth_range
from .protocols import DepthComparison

WORST_CASE_COUNT = 8
THUMBNAIL_HEIGHT = 160  # pixels
CAPTION_HEIGHT = 18  # pixels
WHITE_RELATIVE_ERROR = 0.5  # the error map is black at 0, and white from this value on


@dataclass(order=True)
class Case:
    """Thumbnails of one image. Cases are ordered by AbsRel."""

    absrel: float
    name: str
    sample: Sample = field(compare=False)
    predicted_depth: np.ndarray = field(compare=False)
    """In meters, as scored. NaN where a pixel is not scored."""


class WorstCases:
    """The `WORST_CASE_COUNT` images with the highest AbsRel so far."""

    def __init__(self) -> None:
        self._cases: list[Case] = []  # in descending order

    def add_image(
        self, name: str, sample: Sample, comparison: DepthComparison, absrel: float
    ) -> None:
        if len(self._cases) == WORST_CASE_COUNT and absrel < self._cases[-1].absrel:
            return
        predicted_depth = np.full(sample.depth.shape, np.nan, np.float32)
        predicted_depth[comparison.valid_mask] = comparison.predicted
        case = Case(
            absrel=absrel,
            name=name,
            sample=sample.resize_to_height(THUMBNAIL_HEIGHT),
            predicted_depth=resize_nearest(predicted_depth, THUMBNAIL_HEIGHT),
        )
        self._cases = heapq.nlargest(WORST_CASE_COUNT, [*self._cases, case])

    def render_image(self) -> np.ndarray:
        """Return a uint8 RGB image with a row for each case, the worst first."""
        return np.vstack([_render_case(case) for case in self._cases])


def _render_case(case: Case) -> np.ndarray:
    """Return a caption above the image, both depth maps on one color scale, and the error map."""
    predicted = case.predicted_depth
    ground_truth = np.where(np.isnan(predicted), np.nan, case.sample.depth)
    log_depth_range = compute_log_depth_range(ground_truth)
    relative_error = np.abs(predicted / ground_truth - 1)
    brightness = np.nan_to_num(relative_error / WHITE_RELATIVE_ERROR).clip(0, 1)
    error_image = (brightness * 255).astype(np.uint8)
    thumbnails = np.hstack(
        [
            case.sample.rgb,
            colorize_depth(ground_truth, *log_depth_range),
            colorize_depth(predicted, *log_depth_range),
            cv2.cvtColor(error_image, cv2.COLOR_GRAY2RGB),
        ]
    )
    caption = np.zeros((CAPTION_HEIGHT, thumbnails.shape[1], 3), np.uint8)
    cv2.putText(
        caption,
        f"AbsRel {case.absrel:.3f}   image, ground truth, prediction, error   {case.name!a}",
        org=(4, 13),
        fontFace=cv2.FONT_HERSHEY_SIMPLEX,
        fontScale=0.4,
        color=(255, 255, 255),
        lineType=cv2.LINE_AA,
    )
    return np.vstack([caption, thumbnails])
