"""The prediction pipeline, from an image or a video to results."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ParameterError
from ..geometry.depth_panorama import DepthPanorama
from ..io.image import DecodedImage, ImageSource, read_image
from ..io.video import read_frames
from ..runtime.backend import InferenceBackend
from .leveling import UpHypothesis, estimate_up_vector
from .masks import compute_valid_mask
from .options import Options
from .postprocessing import postprocess_output
from .preprocessing import PanoramaInput
from .projection import Projection, detect_projection
from .result import Result
from .scale_smoothing import ScaleSmoother

# A video's reference frame is selected from candidates that span about its first two seconds.
REFERENCE_CANDIDATE_COUNT = 5
REFERENCE_CANDIDATE_INTERVAL = 15  # frames
CONTRAST_SAMPLING_STRIDE = 8  # pixels; a subsample is enough to compare the contrast of frames


class Model:
    """A loaded network, as returned by `load`. Threads may share it."""

    def __init__(self, network: InferenceBackend) -> None:
        self.network = network

    def predict(
        self, photo: ImageSource, camera_height: float | None = None, **options: Any
    ) -> Result:
        """Predict depth, normals and confidence for an equirectangular panorama.

        Args:
            photo: A path, a binary file, encoded bytes, a PIL image or an (H, W, 3) RGB array.
            camera_height: Meters from the ground to the lens, which sets the scale. By default,
                the network estimates the scale from the image.
            **options: The other fields of `panodepth.Options`.

        Returns:
            Maps of the image's size.

        Raises:
            InputError: If an option is invalid, if the image is unreadable or is not a panorama,
                or if `camera_height` is given and no ground plane is found.
        """
        parsed_options = Options(camera_height, **options)
        image = read_image(photo)
        projection = detect_projection(image, parsed_options)
        valid_mask = compute_valid_mask(image, projection, parsed_options)
        result = self._predict_image(image, projection, valid_mask, level=parsed_options.level)
        return result if camera_height is None else result.scale_to_camera_height(camera_height)

    def predict_video(
        self,
        path: str | os.PathLike[str],
        camera_height: float | None = None,
        every: int = 1,
        **options: Any,
    ) -> Iterator[Result]:
        """Yield a result for each frame of a video, with the scale smoothed over time.

        Args:
            path: The video file.
            camera_height: As for `predict`.
            every: The interval between predicted frames; 1 predicts all of them.
            **options: The other fields of `panodepth.Options`.

        Raises:
            InputError: During iteration, as for `predict`, or if the video is damaged.
        """
        parsed_options = Options(camera_height, **options)
        if every < 1:
            raise ParameterError("every", every, expected="at least 1")
        path = Path(path)
        reference_frame = _select_reference_frame(path)
        projection = detect_projection(reference_frame, parsed_options)
        valid_mask = compute_valid_mask(reference_frame, projection, parsed_options)
        scale_smoother = ScaleSmoother(camera_height)
        previous_up = None
        for frame in read_frames(path, every):
            result = self._predict_image(
                frame, projection, valid_mask, level=parsed_options.level, previous_up=previous_up
            )
            previous_up = result.up
            yield scale_smoother.rescale_result(result)

    def _predict_image(
        self,
        image: DecodedImage,
        projection: Projection,
        valid_mask: np.ndarray | None,
        *,
        level: bool,
        previous_up: np.ndarray | None = None,
    ) -> Result:
        """Predict each eye. `previous_up` is the up vector of a video's previous frame."""
        first_eye, *other_eyes = self._split_eyes(image, projection, valid_mask)
        if not level:
            hypothesis = UpHypothesis(self.network, first_eye, up=None)
        elif previous_up is None:
            hypothesis = estimate_up_vector(self.network, first_eye, image.tags.up)
        else:
            hypothesis = estimate_up_vector(self.network, first_eye, previous_up, trust_prior=True)
        panoramas = [postprocess_output(hypothesis.output, hypothesis.rotation, first_eye)]
        for eye in other_eyes:
            output = self.network.run(eye.to_network_input(hypothesis.rotation))
            panoramas.append(postprocess_output(output, hypothesis.rotation, eye))
        return _make_result(image, panoramas, hypothesis.up)

    def _split_eyes(
        self, image: DecodedImage, projection: Projection, valid_mask: np.ndarray | None
    ) -> list[PanoramaInput]:
        eye_count = projection.eye_count
        eye_masks = [None] * eye_count if valid_mask is None else np.split(valid_mask, eye_count)
        return [
            PanoramaInput(rgb, mask, window=projection.window, network_height=self.network.height)
            for rgb, mask in zip(np.split(image.rgb, eye_count), eye_masks, strict=True)
        ]


def _make_result(
    image: DecodedImage, panoramas: Sequence[DepthPanorama], up: np.ndarray | None
) -> Result:
    """Stack the maps of all eyes vertically, as in `image`."""
    depth = _stack_maps([panorama.depth for panorama in panoramas])
    assert depth is not None
    return Result(
        rgb=image.rgb,
        depth=depth,
        normals=_stack_maps([panorama.normals for panorama in panoramas]),
        confidence=_stack_maps([panorama.confidence for panorama in panoramas]),
        source=image.source,
        window=panoramas[0].window,
        eyes=len(panoramas),
        up=up,
    )


def _stack_maps(eye_maps: Sequence[np.ndarray | None]) -> np.ndarray | None:
    """Stack one map of each eye vertically. Return None if the model does not predict the map."""
    arrays = [eye_map for eye_map in eye_maps if eye_map is not None]
    if not arrays:
        return None
    if len(arrays) == 1:
        return arrays[0]  # `np.concatenate` would copy the array.
    return np.concatenate(arrays)


def _select_reference_frame(path: Path) -> DecodedImage:
    """Return an early frame of high contrast, since a video may start black or with a title."""
    frames = read_frames(path, REFERENCE_CANDIDATE_INTERVAL)
    candidates = islice(frames, REFERENCE_CANDIDATE_COUNT)
    stride = CONTRAST_SAMPLING_STRIDE
    return max(candidates, key=lambda frame: frame.rgb[::stride, ::stride].std())
