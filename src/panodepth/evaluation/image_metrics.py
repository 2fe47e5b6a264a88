"""Selecting and computing the metrics that apply to one image under a protocol."""

import numpy as np

from ..datasets.sample import Sample, resize_nearest
from .metrics import (
    Metrics,
    compute_angle_metrics,
    compute_depth_metrics,
    compute_edge_f1,
    compute_high_confidence_absrel,
    compute_median_aligned_metrics,
    compute_sky_iou,
)
from .predictors import Prediction
from .protocols import MIN_PREDICTED_DEPTH, DepthComparison, EvaluationProtocol

EDGE_MAP_HEIGHT = 256  # pixels; fixed, so that `edge_f1` is comparable between datasets


def compute_image_metrics(
    prediction: Prediction,
    sample: Sample,
    comparison: DepthComparison,
    protocol: EvaluationProtocol,
) -> Metrics:
    """Return every metric for which the image has the predicted map and the ground truth.

    Args:
        prediction: At the size of the sample's depth map.
        sample: The ground truth.
        comparison: From `protocol.compare_depth`, with at least one pixel.
        protocol: Determines the unit, and which metrics apply.
    """
    predicted = comparison.predicted / protocol.length_unit
    ground_truth = comparison.ground_truth / protocol.length_unit
    metrics = compute_depth_metrics(predicted, ground_truth, protocol.logarithm)
    if protocol.alignment == "none":
        metrics |= compute_median_aligned_metrics(predicted, ground_truth)
        metrics |= _compute_edge_and_sky_metrics(prediction.depth, sample.depth, protocol)
    if prediction.confidence is not None:
        confidence = prediction.confidence[comparison.valid_mask]
        metrics["absrel_surest"] = compute_high_confidence_absrel(
            predicted, ground_truth, confidence
        )
    if prediction.normals is not None:
        normal_mask = comparison.valid_mask & np.isfinite(sample.normals).all(-1)
        if normal_mask.any():
            metrics |= _compute_normal_metrics(
                prediction.normals[normal_mask], sample.normals[normal_mask], protocol
            )
    return metrics


def _compute_edge_and_sky_metrics(
    predicted_map: np.ndarray, ground_truth_map: np.ndarray, protocol: EvaluationProtocol
) -> Metrics:
    metrics = {}
    clipped_prediction = protocol.clip_prediction(predicted_map)
    clipped_ground_truth = ground_truth_map.clip(MIN_PREDICTED_DEPTH, protocol.max_depth)
    edge_f1 = compute_edge_f1(
        resize_nearest(clipped_prediction, EDGE_MAP_HEIGHT),
        resize_nearest(clipped_ground_truth, EDGE_MAP_HEIGHT),
    )
    if edge_f1 is not None:
        metrics["edge_f1"] = edge_f1
    sky_iou = None if protocol.is_capped else compute_sky_iou(predicted_map, ground_truth_map)
    if sky_iou is not None:
        metrics["sky_iou"] = sky_iou
    return metrics


def _compute_normal_metrics(
    predicted: np.ndarray, ground_truth: np.ndarray, protocol: EvaluationProtocol
) -> Metrics:
    """Compare (N, 3) normals. A missing prediction counts as an error of 90 degrees."""
    predicted = np.nan_to_num(predicted)
    metrics = compute_angle_metrics(predicted, ground_truth, prefix="normal")
    if protocol.is_capped:
        # UBotNet's tables appear to hold angles between normals encoded as colors from 0 to 1.
        predicted_colors = (predicted + 1) / 2
        ground_truth_colors = (ground_truth + 1) / 2
        metrics |= compute_angle_metrics(predicted_colors, ground_truth_colors, prefix="colour")
    return metrics
