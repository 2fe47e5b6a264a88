from math import log10, sqrt

import numpy as np
import pytest

from panodepth.evaluation.metrics import (
    compute_angle_metrics,
    compute_depth_metrics,
    compute_edge_f1,
    compute_high_confidence_absrel,
    compute_median_aligned_metrics,
    compute_sky_iou,
)


def test_depth_metrics_match_worked_example():
    predicted = np.array([1.0, 3, 2, 8])
    ground_truth = np.array([1.0, 2, 4, 5])
    assert compute_depth_metrics(predicted, ground_truth, "log10") == pytest.approx(
        {
            "absrel": (0 + 0.5 + 0.5 + 0.6) / 4,
            "sqrel": (0 + 0.5 + 1 + 1.8) / 4,
            "mae": 1.5,
            "rmse": sqrt(14 / 4),
            "rmse_log": sqrt((log10(1.5) ** 2 + log10(2) ** 2 + log10(1.6) ** 2) / 4),
            "delta1": 0.25,
            "delta2": 0.5,
            "delta3": 0.75,
        }
    )


def test_median_aligned_metrics_ignore_scale():
    metrics = compute_median_aligned_metrics(np.array([10.0, 20, 60]), np.array([1.0, 2, 4]))
    assert metrics == pytest.approx({"absrel_aligned": 0.5 / 3, "delta1_aligned": 2 / 3})


def test_angle_metrics_match_worked_example():
    angles = np.radians([0, 6, 10, 20, 25, 40])
    predicted = 3 * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(6)])
    ground_truth = np.tile([1, 0, 0], (6, 1))
    assert compute_angle_metrics(predicted, ground_truth, prefix="normal") == pytest.approx(
        {
            "normal_mean": 101 / 6,
            "normal_median": 15,
            "normal_rmse": sqrt(2761 / 6),
            "normal_under_5": 1 / 6,
            "normal_under_7.5": 2 / 6,
            "normal_under_11.25": 3 / 6,
            "normal_under_22.5": 4 / 6,
            "normal_under_30": 5 / 6,
        }
    )


@pytest.mark.parametrize(("column_shift", "expected_f1"), [(-2, 1), (3, 0)])
def test_edge_f1_matches_within_two_pixels_across_seam(column_shift, expected_f1):
    ground_truth = np.ones((128, 256))
    ground_truth[:, 1:100] = 2
    predicted = np.roll(ground_truth, column_shift, axis=1)
    assert compute_edge_f1(predicted, ground_truth) == expected_f1


def test_edge_f1_is_none_without_true_edges():
    predicted = np.ones((128, 256))
    predicted[:, 1:100] = 2
    assert compute_edge_f1(predicted, np.ones_like(predicted)) is None


def test_sky_iou_compares_infinite_depths():
    predicted = np.array([[np.inf, np.inf, 1, 1]])
    assert compute_sky_iou(predicted, np.array([[1, np.inf, np.inf, 1]])) == pytest.approx(1 / 3)
    assert compute_sky_iou(predicted, np.ones((1, 4))) is None


def test_high_confidence_absrel_excludes_least_confident_pixels():
    predicted = np.array([1.1, 1.1, 9, 1.1, 1.1])
    absrel = compute_high_confidence_absrel(predicted, np.ones(5), confidence=1 / predicted)
    assert absrel == pytest.approx(0.1)
