"""Detecting ground truth with a wrong unit, encoding or coordinate frame."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import Hint, InputError
from ..sphere.normals import depth_to_normals
from ..sphere.rays import compute_pixel_rays
from .inverse_depth import is_inverse_depth
from .sample import PanoramaDataset, Sample

CHECKED_SAMPLE_COUNT = 8  # few enough to read at every start
CHECKED_HEIGHT = 128  # pixels
# A normal is opposed if it is over 90 degrees from the normal that the depth implies. In the
# correct coordinate frame, opposed normals occur only at depth edges and in noise.
MAX_OPPOSED_NORMAL_FRACTION = 0.08


def check_ground_truth(
    dataset: PanoramaDataset, directory: Path, median_depth_range: tuple[float, float]
) -> None:
    """Check a few evenly spaced samples of `dataset`.

    Args:
        dataset: Has at least one sample.
        directory: The dataset's path, for error messages.
        median_depth_range: The plausible median depths, in meters.

    Raises:
        InputError: If the depth maps hold inverse depth or no values, if their median is outside
            `median_depth_range`, or if the normals contradict them.
    """
    indices = dataset.list_indices()
    positions = np.unique(np.linspace(0, len(indices) - 1, CHECKED_SAMPLE_COUNT).astype(int))
    samples = [
        dataset.read(indices[position]).resize_to_height(CHECKED_HEIGHT) for position in positions
    ]
    if is_inverse_depth([sample.depth for sample in samples]):
        raise InputError(
            f"{directory}: its depth maps hold inverse depth (disparity); "
            "expected the distance along each ray"
        )
    _check_depth_unit(samples, directory, median_depth_range)
    _check_normal_frame(samples, directory)


def _check_depth_unit(
    samples: Sequence[Sample], directory: Path, median_depth_range: tuple[float, float]
) -> None:
    depths = np.concatenate([sample.depth[np.isfinite(sample.depth)] for sample in samples])
    if not len(depths):
        raise InputError(f"{directory}: its depth maps hold no positive, finite values")
    minimum, maximum = median_depth_range
    median_depth = np.median(depths)
    if not minimum <= median_depth <= maximum:
        raise InputError(
            f"{directory}: the median depth is {median_depth:.3g} m, so the unit is wrong; "
            f"expected {minimum:g} to {maximum:g} m",
            [Hint("set {} to the stored value of one meter", "depth_scale")],
        )


def _check_normal_frame(samples: Sequence[Sample], directory: Path) -> None:
    rays = compute_pixel_rays(CHECKED_HEIGHT)
    cosines = np.stack(
        [(sample.normals * depth_to_normals(sample.depth, rays)).sum(-1) for sample in samples]
    )
    cosines = cosines[np.isfinite(cosines)]
    if not len(cosines):
        return
    opposed_fraction = np.mean(cosines < 0)
    if opposed_fraction > MAX_OPPOSED_NORMAL_FRACTION:
        raise InputError(
            f"{directory}: {opposed_fraction:.0%} of its normals disagree with its depth; expected "
            "normals that face the camera, with x toward the image center, y left and z up"
        )
