from math import log, sqrt

import numpy as np
import pytest

from panodepth.datasets.sample import Sample
from panodepth.evaluation.accumulator import MetricAccumulator
from panodepth.evaluation.predictors import Prediction
from panodepth.evaluation.protocols import PROTOCOLS


def accumulate_images(protocol, predicted, ground_truth):
    """Score panoramas of 2x1 pixels. Both lists hold a pair of depths for each panorama."""
    accumulator = MetricAccumulator(PROTOCOLS[protocol])
    for index, (predicted_row, true_row) in enumerate(zip(predicted, ground_truth, strict=True)):
        sample = Sample(
            rgb=np.zeros((1, 2, 3), np.uint8),
            depth=np.array([true_row], np.float32),
            normals=np.full((1, 2, 3), np.nan),
        )
        accumulator.add_image(str(index), Prediction(np.array([predicted_row], np.float32)), sample)
    return accumulator


@pytest.mark.parametrize(
    ("protocol", "expected_absrel"), [("spherefusion", (1 + 0.25) / 2), ("spherefusion-360d", 1)]
)
def test_protocol_excludes_ground_truth_beyond_max_depth(protocol, expected_absrel):
    accumulator = accumulate_images(protocol, predicted=[(2, 15)], ground_truth=[(1, 12)])
    assert accumulator.compute_means()["absrel"] == pytest.approx(expected_absrel)


def test_predicted_sky_and_missing_depth_count_as_max_depth():
    accumulator = accumulate_images("indoor", predicted=[(np.inf, np.nan)], ground_truth=[(5, 2)])
    assert accumulator.compute_means()["mae"] == pytest.approx(6.5)


def test_image_without_valid_ground_truth_is_skipped():
    accumulator = accumulate_images(
        "indoor", predicted=[(1, 1), (3, 3)], ground_truth=[(np.nan, 50), (2, 2)]
    )
    assert accumulator.skipped_names == ["0"]
    assert accumulator.compute_means()["absrel"] == pytest.approx(0.5)


def test_ubotnet_protocol_scores_sky_and_divides_by_max_depth():
    accumulator = accumulate_images("ubotnet", predicted=[(30, 120)], ground_truth=[(15, np.inf)])
    means = accumulator.compute_means()
    assert means["rmse"] == pytest.approx(sqrt((0.1**2 + 0.2**2) / 2))
    assert means["absrel"] == pytest.approx((1 + 0.2) / 2)
    absrel_by_distance = accumulator.histograms.by_distance.compute_means()
    assert absrel_by_distance == pytest.approx({"8 to 16": 1, "32 to 150": 0.2})


def test_omnifusion_protocol_aligns_medians_and_pools_pixels():
    accumulator = accumulate_images(
        "omnifusion", predicted=[(20, 20), (70, 1)], ground_truth=[(1, 3), (4, np.nan)]
    )
    means = accumulator.compute_means()
    assert means["rmse"] == pytest.approx(sqrt(2 / 3))
    assert means["rmse_log"] == pytest.approx(sqrt((log(2) ** 2 + log(1.5) ** 2) / 3))


def test_360monodepth_protocol_removes_disparity_scale_and_shift():
    ground_truth = np.random.default_rng(0).uniform(1, 9, (4, 8))
    predicted = 1 / (40 / ground_truth + 3)
    comparison = PROTOCOLS["360monodepth"].compare_depth(predicted, ground_truth)
    np.testing.assert_allclose(comparison.predicted, ground_truth.ravel())


def test_worst_cases_are_the_eight_highest_errors_in_descending_order():
    errors = [0.1, 0.45, 0.05, 0.3, 0.2, 0.4, 0.15, 0.25, 0.02, 0.35]
    accumulator = accumulate_images(
        "indoor",
        predicted=[(1 + error, 1 + error) for error in errors],
        ground_truth=[(1, 1)] * len(errors),
    )
    rows = np.split(accumulator.worst_cases.render_image(), 8)
    drawn_errors = [row[-1, -1, 0] / 255 * 0.5 for row in rows]  # White is an error of 0.5.
    assert drawn_errors == pytest.approx(sorted(errors, reverse=True)[:8], abs=0.005)
