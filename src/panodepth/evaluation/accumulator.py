"""Accumulating the metrics of a dataset, one image at a time."""

from typing import NamedTuple

import numpy as np

from ..datasets.sample import Sample
from .histograms import AbsRelHistograms
from .image_metrics import compute_image_metrics
from .metrics import Metrics
from .predictors import Prediction
from .protocols import EvaluationProtocol
from .validation import PredictionValidator
from .worst_cases import WorstCases


class ImageScore(NamedTuple):
    valid_pixel_count: int
    metrics: Metrics


class MetricAccumulator:
    """Scores images under `protocol`. Its memory grows only by one `ImageScore` per image.

    Attributes:
        image_scores: By sample name.
        skipped_names: The samples without ground truth in the protocol's depth range.
    """

    def __init__(self, protocol: EvaluationProtocol) -> None:
        self.protocol = protocol
        self.image_scores: dict[str, ImageScore] = {}
        self.skipped_names: list[str] = []
        self.histograms = AbsRelHistograms()
        self.worst_cases = WorstCases()
        self.validator = PredictionValidator()

    def add_image(self, name: str, prediction: Prediction, sample: Sample) -> None:
        """Score `prediction`, which can have any size, at the size of the sample's depth map."""
        prediction = prediction.resize_to_height(len(sample.depth))
        comparison = self.protocol.compare_depth(prediction.depth, sample.depth)
        valid_mask = comparison.valid_mask
        if not valid_mask.any():
            self.skipped_names.append(name)
            return
        metrics = compute_image_metrics(prediction, sample, comparison, self.protocol)
        self.image_scores[name] = ImageScore(len(comparison.ground_truth), metrics)
        self.histograms.add_image(comparison)
        self.worst_cases.add_image(name, sample, comparison, absrel=metrics["absrel"])
        self.validator.add_image(prediction.depth[valid_mask], sample.depth[valid_mask])

    def compute_means(self) -> Metrics:
        """Return the mean of each metric over the images that have it, as the protocol averages."""
        scores = self.image_scores.values()
        keys = dict.fromkeys(key for score in scores for key in score.metrics)
        return {key: self._compute_mean(key) for key in keys}

    def _compute_mean(self, key: str) -> float:
        scores = [score for score in self.image_scores.values() if key in score.metrics]
        values = np.array([score.metrics[key] for score in scores])
        if self.protocol.averaging == "per image":
            return float(np.mean(values))
        pixel_counts = [score.valid_pixel_count for score in scores]
        if "rmse" in key:  # Pool the squared errors, not their roots.
            return float(np.sqrt(np.average(values**2, weights=pixel_counts)))
        return float(np.average(values, weights=pixel_counts))
