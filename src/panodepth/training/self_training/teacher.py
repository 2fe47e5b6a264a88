"""A photo's pseudo-label: the consensus of a teacher's predictions for several views."""

import math

import numpy as np

from ...datasets.augment import compute_yaw_mapping
from ...datasets.sample import Sample
from ...runtime.backend import InferenceBackend, NetworkOutput
from ...sphere.depth import log_depth_to_depth
from ...sphere.rays import normalize_vectors
from ...sphere.warp import resize_image

VIEW_COUNT = 8  # every second one is flipped
EXTRA_SHIFT = 2  # columns per view; moves the encoder's patch grid, on which predictions depend
MAX_TILT_DEGREES = 12  # the teacher saw few steeper images, at a low loss weight
MAX_LOG_SCALE_DEVIATION = 0.25  # between the views; a larger one marks an unreliable scale


class UnreliableLabelError(Exception):
    """The teacher's predictions for a photo are not fit to train on."""


def compute_pseudo_label(teacher: InferenceBackend, photo: np.ndarray) -> Sample:
    """Label the (H, 2H, 3) uint8 `photo`, at the size of the teacher's input.

    A teacher without the head for it gives no sky, unknown normals, or a level up vector.

    Raises:
        UnreliableLabelError: If the photo is steeply tilted, or the views disagree on its scale.
    """
    rgb = resize_image(photo, (teacher.height, 2 * teacher.height))
    views = [_predict_view(teacher, rgb, view_index) for view_index in range(VIEW_COUNT)]
    sky_logits = None
    if sky_maps := [view.sky for view in views if view.sky is not None]:
        sky_logits = np.mean(sky_maps, axis=0)
    depth = _fuse_depth(np.stack([view.log_depth for view in views]), sky_logits)
    label = Sample(rgb, depth, normals=np.full(rgb.shape, np.nan, np.float32))
    if normals := [view.normals for view in views if view.normals is not None]:
        label.normals = normalize_vectors(np.mean(normals, axis=0))
        label.normals[np.isinf(depth)] = np.nan
    if up_vectors := [normalize_vectors(view.up) for view in views if view.up is not None]:
        label.up = normalize_vectors(np.mean(up_vectors, axis=0))
    tilt = math.degrees(math.acos(np.clip(label.up[2], -1, 1)))
    if not tilt < MAX_TILT_DEGREES:
        raise UnreliableLabelError(f"tilt is {tilt:.0f} degrees; expected under {MAX_TILT_DEGREES}")
    return label


def _predict_view(teacher: InferenceBackend, rgb: np.ndarray, view_index: int) -> NetworkOutput:
    """Run `teacher` on one view of `rgb`, and map the prediction back to the frame of `rgb`."""
    width = rgb.shape[1]
    shift = view_index * (width // VIEW_COUNT + EXTRA_SHIFT)
    columns, matrix = compute_yaw_mapping(width, shift, is_flipped=view_index % 2 == 1)
    output = teacher.run(rgb.take(columns, axis=1))
    inverse_columns = columns.argsort()
    # `matrix` is orthogonal, so multiplying row vectors by it applies its inverse.
    return NetworkOutput(
        log_depth=output.log_depth[:, inverse_columns],
        normals=None if output.normals is None else output.normals[:, inverse_columns] @ matrix,
        sky=None if output.sky is None else output.sky[:, inverse_columns],
        up=None if output.up is None else output.up @ matrix,
    )


def _fuse_depth(log_depths: np.ndarray, sky_logits: np.ndarray | None) -> np.ndarray:
    """(V, H, W) -> (H, W) meters: the views' median shape at their mean scale."""
    surface_mask = np.ones(log_depths.shape[1:], bool) if sky_logits is None else sky_logits <= 0
    if not surface_mask.any():
        raise UnreliableLabelError("every pixel is sky")
    log_scales = log_depths[:, surface_mask].mean(axis=1)
    deviation = log_scales.std(ddof=1)
    if not deviation <= MAX_LOG_SCALE_DEVIATION:
        raise UnreliableLabelError(
            f"log scale deviates by {deviation:.2f}; expected at most {MAX_LOG_SCALE_DEVIATION}"
        )
    shape = np.median(log_depths - log_scales[:, None, None], axis=0)
    return log_depth_to_depth(shape + log_scales.mean(), sky_logits)
