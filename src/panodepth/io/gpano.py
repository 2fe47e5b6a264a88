"""Google's Photo Sphere (GPano) tags, from an image's XMP metadata."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..sphere.rotation import rotation
from ..sphere.window import Window

NUMERIC_TAG_PATTERN = re.compile(
    rb"""
    \w:(?P<name>\w{1,40}) \s*   # under any namespace prefix
    (?: =\s*["'] | > ) \s*      # as an attribute or as an element
    (?P<value>[-+]?\d+ (?:\.\d*)? (?:[eE][-+]?\d+)?)
    """,
    re.VERBOSE,
)
# Each of these limits allows for sizes that were rounded to integers.
MAX_CROP_WIDTH_FRACTION = 1.01  # crop width / full width
MIN_FULL_SPHERE_HEIGHT_FRACTION = 0.49  # full height / full width
MAX_LATITUDE = 0.51 * math.pi


@dataclass(frozen=True)
class GPanoTags:
    up: np.ndarray | None = None
    """(3,) the up vector in the image's frame, according to the pose tags."""
    window: Window | None = None
    """The part of the sphere that the image covers, according to the crop tags."""
    aspect_ratio: float = 2.0
    """Width over height of the image when it was tagged."""


def parse_gpano_tags(xmp: bytes | str) -> GPanoTags:
    """Return the pose and crop in `xmp`. Incomplete or impossible tags count as absent."""
    values = _parse_numeric_tags(xmp.encode() if isinstance(xmp, str) else xmp)
    up = _compute_up_vector(values)
    window = _compute_window(values)
    if window is None:
        return GPanoTags(up)
    aspect_ratio = values["CroppedAreaImageWidthPixels"] / values["CroppedAreaImageHeightPixels"]
    return GPanoTags(up, window, aspect_ratio)


def _parse_numeric_tags(xmp: bytes) -> dict[str, float]:
    values = {name.decode(): float(text) for name, text in NUMERIC_TAG_PATTERN.findall(xmp)}
    return {name: value for name, value in values.items() if math.isfinite(value)}


def _compute_up_vector(values: Mapping[str, float]) -> np.ndarray | None:
    pitch = math.radians(values.get("PosePitchDegrees", 0))
    roll = math.radians(values.get("PoseRollDegrees", 0))
    if pitch == 0 and roll == 0:
        return None
    return rotation(yaw=0, pitch=pitch, roll=roll)[2]


def _compute_window(values: Mapping[str, float]) -> Window | None:
    full_width = values.get("FullPanoWidthPixels", 0)
    full_height = values.get("FullPanoHeightPixels", 0)
    crop_width = values.get("CroppedAreaImageWidthPixels", 0)
    crop_height = values.get("CroppedAreaImageHeightPixels", 0)
    if min(crop_width, crop_height, full_height) <= 0:
        return None
    if crop_width > MAX_CROP_WIDTH_FRACTION * full_width:
        return None
    left_offset = values.get("CroppedAreaLeftPixels", (full_width - crop_width) / 2)
    top_offset = values.get("CroppedAreaTopPixels", (full_height - crop_height) / 2)

    radians_per_column = 2 * math.pi / full_width
    if full_height < MIN_FULL_SPHERE_HEIGHT_FRACTION * full_width:
        # Some phones give a full height that covers less than the sphere. Their pixels are square.
        radians_per_row = radians_per_column
    else:
        radians_per_row = math.pi / full_height
    left = left_offset * radians_per_column - math.pi
    right = left + min(crop_width * radians_per_column, 2 * math.pi)
    top = (full_height / 2 - top_offset) * radians_per_row
    bottom = top - crop_height * radians_per_row
    if max(top, -bottom) > MAX_LATITUDE:
        return None
    return Window(left, right, top, bottom)
