"""Transforms of single samples on the CPU: yaw, the papers' augmentations, and JPEG compression."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ..sphere.rotation import rotation
from .camera_artifacts import compress_jpeg
from .sample import Sample

CHANNEL_SHUFFLE_PROBABILITY = 0.25
GRAYSCALE_PROBABILITY = 0.03
JPEG_PROBABILITY = 0.55
JPEG_QUALITY_RANGE = (40, 95)


class YawMapping(NamedTuple):
    """A flip and a yaw by whole columns, which need no interpolation."""

    columns: np.ndarray  # (W,) the source column of each output column
    matrix: np.ndarray  # (3, 3) orthogonal; from source vectors to output vectors


def compute_yaw_mapping(width: int, shift: int, is_flipped: bool) -> YawMapping:
    """Return the mapping that flips a panorama if `is_flipped`, then shifts it to the right."""
    columns = (np.arange(width) - shift) % width
    matrix = rotation(yaw=-2 * np.pi * shift / width).astype(np.float32)
    if is_flipped:
        columns = width - 1 - columns
        matrix[:, 1] *= -1
    return YawMapping(columns, matrix)


def sample_yaw_mapping(width: int, rng: np.random.Generator) -> YawMapping:
    is_flipped = rng.random() < 0.5
    shift = int(rng.integers(width))
    return compute_yaw_mapping(width, shift, is_flipped)


def apply_yaw_mapping(
    sample: Sample, mapping: YawMapping, image_mapping: YawMapping | None = None
) -> Sample:
    """`image_mapping` is required if the image differs in width from the maps."""
    return Sample(
        rgb=sample.rgb.take((image_mapping or mapping).columns, axis=1),
        depth=sample.depth.take(mapping.columns, axis=1),
        normals=cv2.transform(sample.normals.take(mapping.columns, axis=1), mapping.matrix),
        up=mapping.matrix @ sample.up,
    )


def rotate_sample(sample: Sample, degrees: int) -> Sample:
    """Shift `sample` to the right by `degrees`, rounded down to whole columns."""

    def compute_mapping(panorama: np.ndarray) -> YawMapping:
        width = panorama.shape[1]
        return compute_yaw_mapping(width, shift=width * degrees // 360, is_flipped=False)

    return apply_yaw_mapping(sample, compute_mapping(sample.depth), compute_mapping(sample.rgb))


def apply_random_flip_and_yaw(sample: Sample, rng: np.random.Generator) -> Sample:
    """SphereFusion's augmentation."""
    return apply_yaw_mapping(sample, sample_yaw_mapping(sample.depth.shape[1], rng))


def apply_ubotnet_augmentation(sample: Sample, rng: np.random.Generator) -> Sample:
    """A flip and a yaw, color jitter, and sometimes a permutation of the channels."""
    sample = apply_random_flip_and_yaw(sample, rng)
    image = _jitter_colors(sample.rgb.astype(np.float32) / 255, rng)
    if rng.random() < CHANNEL_SHUFFLE_PROBABILITY:
        image = np.ascontiguousarray(image[..., rng.permutation(3)])
    return replace(sample, rgb=cv2.convertScaleAbs(image, alpha=255))


def apply_random_compression(sample: Sample, rng: np.random.Generator) -> Sample:
    """JPEG artifacts: the one step of the `camera` augmentation that the device cannot run."""
    if rng.random() >= JPEG_PROBABILITY:
        return sample
    quality = int(rng.integers(*JPEG_QUALITY_RANGE))
    bgr = compress_jpeg(cv2.cvtColor(sample.rgb, cv2.COLOR_RGB2BGR), quality)
    return replace(sample, rgb=cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def _jitter_colors(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    saturation = 0 if rng.random() < GRAYSCALE_PROBABILITY else rng.uniform(0.5, 1.3)
    saturation_matrix = saturation * np.eye(3) + (1 - saturation) / 3
    channel_gains = np.exp(rng.normal(0, 0.1) + rng.normal(0, 0.035, (3, 1)))
    gamma = float(np.exp(rng.normal(0, 0.15)))
    return cv2.transform(image, saturation_matrix * channel_gains).clip(0, 1) ** gamma


AUGMENTATIONS = {
    "camera": apply_random_compression,
    "spin": apply_random_flip_and_yaw,
    "shuffle": apply_ubotnet_augmentation,
}
