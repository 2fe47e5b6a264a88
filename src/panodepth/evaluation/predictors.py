"""The sources of the predictions to score: a model, its bare network, or saved files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..datasets.sample import PanoramaDataset, resize_nearest
from ..errors import InputError
from ..inference.model import Model
from ..io.depth import read_depth, read_normals
from ..io.image import is_two_to_one
from ..runtime.backend import NetworkOutput
from ..sphere.depth import log_depth_to_depth
from .prediction_files import find_prediction_files


@dataclass
class Prediction:
    """Full panoramas of any size, with the conventions of the maps of a `Result`."""

    depth: np.ndarray
    normals: np.ndarray | None = None
    confidence: np.ndarray | None = None

    def resize_to_height(self, height: int) -> Prediction:
        """Return the maps at `height` by nearest-neighbor sampling."""
        return Prediction(
            depth=resize_nearest(self.depth, height),
            normals=None if self.normals is None else resize_nearest(self.normals, height),
            confidence=None if self.confidence is None else resize_nearest(self.confidence, height),
        )


type Predictor = Callable[[str, np.ndarray], Prediction]
"""Takes a sample's name and its (H, W, 3) uint8 image."""


def make_model_predictor(model: Model) -> Predictor:
    """Return a predictor that runs the complete pipeline, with leveling and postprocessing."""

    def predict(name: str, rgb: np.ndarray) -> Prediction:
        result = model.predict(rgb, force=True)
        return Prediction(result.depth, result.normals, result.confidence)

    return predict


def make_network_predictor(
    run_network: Callable[[np.ndarray], NetworkOutput], height: int, use_sky: bool
) -> Predictor:
    """Return a predictor of the network's unprocessed output, which is what papers score.

    Args:
        run_network: Takes a (`height`, 2 * `height`, 3) uint8 image.
        height: The network's input height.
        use_sky: Whether depth is infinite where the sky head, if there is one, predicts sky.
    """

    def predict(name: str, rgb: np.ndarray) -> Prediction:
        # Area interpolation is used even for enlarging, to match the training samples.
        output = run_network(cv2.resize(rgb, (2 * height, height), interpolation=cv2.INTER_AREA))
        depth = log_depth_to_depth(output.log_depth, output.sky if use_sky else None)
        return Prediction(depth, output.normals, output.confidence)

    return predict


def make_file_predictor(
    directory: Path, dataset: PanoramaDataset, depth_scale: float | None
) -> Predictor:
    """Return a predictor that reads the files in `directory` that are named after the samples.

    `depth_scale` is the stored value of one meter, for files that do not record it.

    Raises:
        InputError: If a sample of `dataset` has no depth file.
    """
    sample_names = [dataset.get_name(index) for index in dataset.list_indices()]
    files_by_sample = find_prediction_files(directory, sample_names)

    def predict(name: str, rgb: np.ndarray) -> Prediction:
        files = files_by_sample[name]
        depth = read_depth(files.depth_path, depth_scale)
        height, width = depth.shape
        if not is_two_to_one(height, width, tolerance=0):
            raise InputError(
                f"{files.depth_path}: its size is {width}x{height}; expected a 2:1 panorama"
            )
        depth[depth <= 0] = np.nan
        return Prediction(
            depth=depth,
            normals=read_normals(files.normals_path) if files.normals_path else None,
            confidence=read_depth(files.confidence_path, 1) if files.confidence_path else None,
        )

    return predict
