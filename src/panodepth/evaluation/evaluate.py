"""The evaluation workflow: open a dataset, predict, score, validate and report."""

import os
from pathlib import Path

from ..datasets.source import DatasetSource
from ..errors import Hint, InputError, ParameterError, check_range
from ..io.image import MAX_HEIGHT
from ..loading import load
from .predictors import make_file_predictor, make_model_predictor, make_network_predictor
from .protocols import PROTOCOLS
from .report import EvaluationReport
from .scoring import score_dataset

DEFAULT_PROTOCOL = "indoor"
MIN_HEIGHT = 16  # pixels


def evaluate_dataset(
    source: str | os.PathLike[str] | DatasetSource,
    *,
    protocol: str = DEFAULT_PROTOCOL,
    height: int | None = None,
    model: str | os.PathLike[str] | None = None,
    device: str = "cpu",
    raw: bool = False,
    predictions: str | os.PathLike[str] | None = None,
    prediction_scale: float | None = None,
    show_progress: bool = False,
) -> EvaluationReport:
    """Score a model, or saved predictions, against a dataset's ground truth.

    Args:
        source: The dataset's directory, or a `DatasetSource` with options for reading it. The
            default split is "test".
        protocol: A key of `PROTOCOLS`.
        height: The height to which each image and its ground truth are first resized. By default,
            they are not resized, or with `raw` they are resized to the network's height.
        model: A model file or a checkpoint. By default, the model in the package.
        device: "cpu" or "cuda".
        raw: Whether to score the network's output without leveling or postprocessing.
        predictions: A directory of maps named after the images, to score instead of a model.
        prediction_scale: The stored value of one meter in those maps, if they do not record it.
        show_progress: Whether to display progress on standard error.

    Returns:
        The metrics. No file is written until the report's `save` is called.

    Raises:
        InputError: If a parameter is invalid, a file is missing or unreadable, or the predictions
            or the ground truth are evidently not depth in meters.
    """
    if protocol not in PROTOCOLS:
        raise ParameterError("protocol", protocol, expected=f"one of {', '.join(PROTOCOLS)}")
    if height is not None:
        check_range("height", height, MIN_HEIGHT, MAX_HEIGHT)
    if prediction_scale is not None and not prediction_scale > 0:
        raise ParameterError("prediction_scale", prediction_scale, expected="a positive number")
    if predictions and (model or raw):
        raise InputError(
            "saved predictions are scored without a model",
            [Hint("omit {}", "model" if model else "raw"), Hint("or omit {}", "predictions")],
        )
    if not isinstance(source, DatasetSource):
        source = DatasetSource(Path(source))
    settings = PROTOCOLS[protocol]
    dataset = source.open("test", max_depth=settings.max_depth if settings.is_capped else None)

    if predictions:
        predictor = make_file_predictor(Path(predictions), dataset, prediction_scale)
    elif raw:
        network = load(model, device).network
        height = height or network.height
        predictor = make_network_predictor(
            network.run, network.height, use_sky=not settings.is_capped
        )
    else:
        predictor = make_model_predictor(load(model, device))

    accumulator = score_dataset(
        dataset, predictor, settings, height=height, show_progress=show_progress
    )
    if predictions:
        accumulator.validator.check_depth_order()
    if settings.alignment == "none":
        accumulator.validator.check_unit()

    return EvaluationReport(
        dataset_description=f"{source.directory} ({dataset.description})",
        predictor_description=str(predictions or model or "the shipped model"),
        protocol_description=f"{protocol} ({settings.format_description()})",
        size_description=f"{2 * height}x{height}" if height else "the truth's",
        is_raw=raw,
        mean_metrics=accumulator.compute_means(),
        image_scores=accumulator.image_scores,
        skipped_names=accumulator.skipped_names,
        absrel_by_latitude=accumulator.histograms.by_latitude.compute_means(),
        absrel_by_distance=accumulator.histograms.by_distance.compute_means(),
        worst_cases_image=accumulator.worst_cases.render_image(),
    )
