"""Running a predictor over an open dataset."""

from ..datasets.sample import PanoramaDataset
from ..errors import Hint, InputError
from ..progress import track_progress
from .accumulator import MetricAccumulator
from .predictors import Predictor
from .protocols import EvaluationProtocol


def score_dataset(
    dataset: PanoramaDataset,
    predictor: Predictor,
    protocol: EvaluationProtocol,
    *,
    height: int | None = None,
    show_progress: bool = False,
) -> MetricAccumulator:
    """Score the prediction for each sample.

    Args:
        dataset: The images and their ground truth.
        predictor: Called once for each sample.
        protocol: The rules of the comparison.
        height: If given, each image and its ground truth are first resized to it.
        show_progress: Whether to display progress on standard error.

    Raises:
        InputError: If no sample has ground truth in the protocol's depth range.
    """
    accumulator = MetricAccumulator(protocol)
    indices = dataset.list_indices()
    for index in track_progress(indices, "Scoring") if show_progress else indices:
        name = dataset.get_name(index)
        sample = dataset.read(index)
        if height:
            sample = sample.resize_to_height(height)
        accumulator.add_image(name, predictor(name, sample.rgb), sample)
    if not accumulator.image_scores:
        raise InputError(
            f"no image has ground truth from {protocol.min_depth:g} to {protocol.max_depth:g} m",
            [Hint("select a {} with another depth range", "protocol")],
        )
    return accumulator
