"""Depth and normal metrics. The keys of the results are those of `scores.json` and `scores.csv`.

Unless a function says otherwise, its depths are (N,) arrays of the valid pixels' positive values.
"""

from typing import Literal

import cv2
import numpy as np

from ..sphere.rays import normalize_vectors

type Metrics = dict[str, float]
type Logarithm = Literal["log10", "natural"]

DELTA_BASE = 1.25  # the conventional depth ratio of the delta metrics
ANGLE_THRESHOLDS_DEGREES = (5, 7.5, 11.25, 22.5, 30)  # as in published tables
HIGH_CONFIDENCE_PERCENT = 80  # the percentage of valid pixels that count as most confident
EDGE_DEPTH_RATIO = 1.1  # between adjacent pixels; a larger ratio is a depth edge
EDGE_MATCH_RADIUS = 2  # pixels
MIN_EDGE_PIXEL_COUNT = 200  # with fewer ground-truth edge pixels, the F1 score is noisy


def compute_depth_metrics(
    predicted: np.ndarray, ground_truth: np.ndarray, logarithm: Logarithm
) -> Metrics:
    """Return the standard depth metrics. `logarithm` applies to `rmse_log`."""
    error = np.abs(predicted - ground_truth)
    ratio = predicted / ground_truth
    log_ratio = np.log10(ratio) if logarithm == "log10" else np.log(ratio)
    symmetric_ratio = np.maximum(ratio, 1 / ratio)
    return {
        "absrel": float(np.mean(error / ground_truth)),
        "sqrel": float(np.mean(error**2 / ground_truth)),
        "mae": float(np.mean(error)),
        "rmse": _compute_root_mean_square(error),
        "rmse_log": _compute_root_mean_square(log_ratio),
        "delta1": float(np.mean(symmetric_ratio < DELTA_BASE)),
        "delta2": float(np.mean(symmetric_ratio < DELTA_BASE**2)),
        "delta3": float(np.mean(symmetric_ratio < DELTA_BASE**3)),
    }


def compute_median_aligned_metrics(predicted: np.ndarray, ground_truth: np.ndarray) -> Metrics:
    """Return AbsRel and delta1 after scaling `predicted` to the median of `ground_truth`."""
    aligned = predicted * np.median(ground_truth) / np.median(predicted)
    metrics = compute_depth_metrics(aligned, ground_truth, "log10")
    return {"absrel_aligned": metrics["absrel"], "delta1_aligned": metrics["delta1"]}


def compute_high_confidence_absrel(
    predicted: np.ndarray, ground_truth: np.ndarray, confidence: np.ndarray
) -> float:
    """Return the AbsRel of the `HIGH_CONFIDENCE_PERCENT` of pixels with the highest confidence."""
    pixel_count = max(1, len(ground_truth) * HIGH_CONFIDENCE_PERCENT // 100)
    indices = np.argsort(-confidence)[:pixel_count]
    return float(np.mean(np.abs(predicted[indices] / ground_truth[indices] - 1)))


def compute_angle_metrics(predicted: np.ndarray, ground_truth: np.ndarray, prefix: str) -> Metrics:
    """Return statistics of the angle in degrees between (N, 3) vectors of any length.

    Each key starts with `prefix`.
    """
    predicted = normalize_vectors(predicted.astype(float))
    ground_truth = normalize_vectors(ground_truth.astype(float))
    cosines = np.einsum("ij,ij->i", predicted, ground_truth)
    degrees = np.degrees(np.arccos(cosines.clip(-1, 1)))
    metrics = {
        f"{prefix}_mean": float(np.mean(degrees)),
        f"{prefix}_median": float(np.median(degrees)),
        f"{prefix}_rmse": _compute_root_mean_square(degrees),
    }
    for threshold in ANGLE_THRESHOLDS_DEGREES:
        metrics[f"{prefix}_under_{threshold:g}"] = float(np.mean(degrees < threshold))
    return metrics


def compute_edge_f1(predicted: np.ndarray, ground_truth: np.ndarray) -> float | None:
    """Return the F1 score of the depth edges of two (H, W) maps, away from missing ground truth.

    Returns None if the ground truth has fewer than `MIN_EDGE_PIXEL_COUNT` edge pixels.
    """
    valid_mask = ~_dilate_mask(np.isnan(ground_truth))
    predicted_edges = _find_depth_edges(predicted) & valid_mask
    true_edges = _find_depth_edges(ground_truth) & valid_mask
    if true_edges.sum() < MIN_EDGE_PIXEL_COUNT:
        return None
    recall = _dilate_mask(predicted_edges)[true_edges].mean()
    if recall == 0:
        return 0.0
    precision = _dilate_mask(true_edges)[predicted_edges].mean()
    return float(2 * precision * recall / (precision + recall))


def compute_sky_iou(predicted: np.ndarray, ground_truth: np.ndarray) -> float | None:
    """Return the intersection over union of the infinite depths of two (H, W) maps.

    Returns None if the ground truth has no sky.
    """
    true_sky = np.isinf(ground_truth)
    if not true_sky.any():
        return None
    predicted_sky = np.isinf(predicted)
    return float((predicted_sky & true_sky).sum() / (predicted_sky | true_sky).sum())


def _find_depth_edges(depth: np.ndarray) -> np.ndarray:
    """Return the mask of the pixels with a depth edge to their right or below them."""
    log_depth = np.log(depth)
    horizontal_difference = np.diff(log_depth, axis=1, append=log_depth[:, :1])  # wraps around
    vertical_difference = np.diff(log_depth, axis=0, append=log_depth[-1:])
    max_difference = np.fmax(np.abs(horizontal_difference), np.abs(vertical_difference))
    return max_difference > np.log(EDGE_DEPTH_RATIO)


def _dilate_mask(mask: np.ndarray) -> np.ndarray:
    """Dilate by `EDGE_MATCH_RADIUS`, wrapping around the borders."""
    radius = EDGE_MATCH_RADIUS
    padded = np.pad(mask, radius, mode="wrap").astype(np.uint8)
    kernel = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
    return cv2.dilate(padded, kernel)[radius:-radius, radius:-radius] > 0


def _compute_root_mean_square(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
