import numpy as np
import pytest

from panodepth import InputError
from panodepth.datasets.source import DatasetSource
from panodepth.evaluation import evaluate_dataset


@pytest.fixture
def true_depth(make_box_room):
    return make_box_room(32)[0]


@pytest.fixture
def evaluate_depth_maps(write_paired_dataset, tmp_path):
    """Return a function that saves a depth map for each name, and scores it on the box room."""

    def save_and_evaluate(depth_by_name, **options):
        predictions = tmp_path / "predictions"
        predictions.mkdir()
        for name, depth in depth_by_name.items():
            np.save(predictions / f"{name}.depth.npy", depth)
        directory = write_paired_dataset("{}.jpg", "{}.npy", names=depth_by_name)
        source = DatasetSource(directory, rgb_pattern="*.jpg", depth_pattern="*.npy")
        return evaluate_dataset(source, predictions=predictions, **options)

    return save_and_evaluate


@pytest.mark.parametrize("protocol", ["indoor", "omnifusion", "360monodepth"])
@pytest.mark.parametrize(("numerator", "offset"), [(1, 0), (900, -100)])
def test_inverse_predictions_are_rejected(
    evaluate_depth_maps, true_depth, protocol, numerator, offset
):
    with pytest.raises(InputError, match="inverse depth"):
        evaluate_depth_maps({"a": numerator / true_depth + offset}, protocol=protocol)


def test_negative_predictions_are_rejected(evaluate_depth_maps, true_depth):
    with pytest.raises(InputError, match="no positive, finite depth"):
        evaluate_depth_maps({"a": -true_depth})


def test_wrong_unit_names_python_parameter(evaluate_depth_maps, true_depth):
    with pytest.raises(InputError, match=r"100 times the ground truth.*prediction_scale"):
        evaluate_depth_maps({"a": 100 * true_depth})


def test_aligning_protocol_accepts_any_unit(evaluate_depth_maps, true_depth):
    report = evaluate_depth_maps({"a": 100 * true_depth}, protocol="omnifusion")
    assert report.mean_metrics["absrel"] < 1e-6


@pytest.mark.parametrize("noise", [0, 0.3])
def test_uncorrelated_predictions_are_scored(evaluate_depth_maps, noise):
    depth = np.random.default_rng(0).normal(2, noise, (32, 64))
    assert 0.2 < evaluate_depth_maps({"a": depth}).mean_metrics["absrel"] < 0.6


def test_names_that_differ_in_case_use_separate_predictions(evaluate_depth_maps, true_depth):
    scores = evaluate_depth_maps({"a": true_depth, "A": 1.2 * true_depth}).image_scores
    assert scores["a"].metrics["absrel"] == pytest.approx(0, abs=1e-3)
    assert scores["A"].metrics["absrel"] == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "kitti"}, "protocol is 'kitti'; expected one of indoor"),
        ({"height": 4}, "height is 4; expected 16 to"),
        ({"prediction_scale": 0}, "prediction_scale is 0"),
        ({"predictions": "saved", "raw": True}, "omit raw"),
        ({"predictions": "saved", "model": "model.onnx"}, "omit model"),
    ],
)
def test_invalid_options_are_rejected(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        evaluate_dataset(tmp_path, **options)
