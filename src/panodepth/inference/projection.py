"""Detection of how an image's pixels map to the sphere: its eye count and its window."""

from dataclasses import astuple
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import Hint, InputError
from ..io.image import DecodedImage, is_two_to_one
from ..sphere.window import FULL_SPHERE, Window
from .options import Options
from .validation import THUMBNAIL_HEIGHT, check_stitched, make_gray_thumbnail

MIN_EYE_HEIGHT = 16  # pixels
MIN_WIDTH = 2 * MIN_EYE_HEIGHT
RESIZE_ASPECT_TOLERANCE = 0.02  # the relative change in aspect ratio that resizing can cause
FULL_SPHERE_TOLERANCE = 0.016  # radians at each border, about 1 degree
MAX_LATITUDE = 0.505 * np.pi  # the pole, with a tolerance for a rounded field of view

# Stereo is often compressed vertically into a 16:9 or 2:1 frame, where each eye is 3.56:1 or 4:1.
MIN_COMPRESSED_EYE_ASPECT = 3.5
MAX_COMPRESSED_EYE_ASPECT = 4.05

STEREO_COLUMN_COUNT = 48  # few enough that averaging hides the parallax between the eyes
STEREO_ROW_STEP = 4  # thumbnail rows over which vertical gradients are taken
MIN_STEREO_STD_PRODUCT = 1.0  # squared gray levels; halves with less detail cannot be compared
MIN_STEREO_CORRELATION = 0.7


class Projection(NamedTuple):
    eye_count: int
    """1, or 2 for eyes that are stacked vertically."""
    window: Window
    """The part of the sphere that each eye covers."""


def detect_projection(image: DecodedImage, options: Options) -> Projection:
    """Determine the projection from `options`, then the GPano tags, then the image itself.

    Raises:
        InputError: If the image is too small, if its window is unknown or extends past a pole, or
            if it does not look like a stitched panorama and `options.force` is false.
    """
    eye_count = _count_eyes(image, options)
    return Projection(eye_count, _find_window(image, eye_count, options))


def is_same_aspect(aspect: float, height: int, width: int) -> bool:
    """Whether `width / height` equals `aspect`, within the error that resizing can cause."""
    return abs(aspect * height / width - 1) < RESIZE_ASPECT_TOLERANCE


def is_stereo(rgb: np.ndarray) -> bool:
    """Whether the vertical gradients of the upper and lower halves are correlated."""
    if len(rgb) < 2 * MIN_EYE_HEIGHT:
        return False
    size = (STEREO_COLUMN_COUNT, THUMBNAIL_HEIGHT)
    gray = cv2.resize(make_gray_thumbnail(rgb), size, interpolation=cv2.INTER_AREA)
    halves = gray.reshape(2, -1, STEREO_COLUMN_COUNT)
    gradients = halves[:, STEREO_ROW_STEP:] - halves[:, :-STEREO_ROW_STEP]
    upper, lower = gradients - gradients.mean(2, keepdims=True)
    std_product = np.sqrt(np.mean(upper**2) * np.mean(lower**2))
    covariance = np.mean(upper * lower)
    has_detail = std_product > MIN_STEREO_STD_PRODUCT
    return bool(has_detail and covariance > MIN_STEREO_CORRELATION * std_product)


def _count_eyes(image: DecodedImage, options: Options) -> int:
    height, width = image.rgb.shape[:2]
    has_even_height = height % 2 == 0
    if options.stereo and not has_even_height:
        raise InputError(f"{image.name}: the height is {height}; two eyes need an even height")
    eye_count = 2 if options.stereo or (has_even_height and is_stereo(image.rgb)) else 1
    min_height = eye_count * MIN_EYE_HEIGHT
    if height < min_height or width < MIN_WIDTH:
        raise InputError(
            f"{image.name}: {width}x{height} is too small; "
            f"expected at least {MIN_WIDTH}x{min_height}"
        )
    return eye_count


def _find_window(image: DecodedImage, eye_count: int, options: Options) -> Window:
    eye_height = len(image.rgb) // eye_count
    width = image.rgb.shape[1]
    aspect = width / eye_height
    if options.fov is not None:
        window = _fov_to_window(options.fov, options.horizon, aspect)
        _check_latitudes(window, image.name)
        return FULL_SPHERE if _is_nearly_full_sphere(window) else window
    tagged_window = image.tags.window
    tags_match_image = is_same_aspect(image.tags.aspect_ratio, eye_height, width)
    if tagged_window and tags_match_image and not _is_nearly_full_sphere(tagged_window):
        return tagged_window
    is_compressed_stereo = (
        eye_count == 2 and MIN_COMPRESSED_EYE_ASPECT <= aspect <= MAX_COMPRESSED_EYE_ASPECT
    )
    if not (is_two_to_one(eye_height, width) or is_compressed_stereo):
        raise _make_unknown_window_error(image, eye_height, width)
    if not options.force:
        check_stitched(image.rgb[:eye_height], image.name)
    return FULL_SPHERE


def _fov_to_window(
    fov: float | tuple[float, float], horizon: float | None, aspect: float
) -> Window:
    """Return the window centered on longitude 0. With only one angle, pixels are square."""
    angles = np.radians(np.ravel(fov)).tolist()
    longitude_span = angles[0]
    latitude_span = angles[1] if len(angles) > 1 else longitude_span / aspect
    top = latitude_span * (0.5 if horizon is None else horizon)
    return Window(
        left=-longitude_span / 2, right=longitude_span / 2, top=top, bottom=top - latitude_span
    )


def _check_latitudes(window: Window, image_name: str) -> None:
    if max(window.top, -window.bottom) > MAX_LATITUDE:
        bottom, top = np.degrees([window.bottom, window.top])
        raise InputError(
            f"{image_name}: the field of view extends past a pole, with latitudes from "
            f"{bottom:.0f}° to {top:.0f}°; expected -90° to 90°"
        )


def _is_nearly_full_sphere(window: Window) -> bool:
    return np.allclose(astuple(window), astuple(FULL_SPHERE), atol=FULL_SPHERE_TOLERANCE)


def _make_unknown_window_error(image: DecodedImage, eye_height: int, width: int) -> InputError:
    size = f"{width}x{eye_height}"
    is_mono = eye_height == len(image.rgb)
    subject = size if is_mono else f"each eye, at {size},"
    reason = f"{image.name}: {subject} is not a full panorama, which is twice as wide as high"
    if image.tags.window:
        reason += ", and its GPano tags describe another aspect ratio"
    hints = []
    if is_mono and is_two_to_one(eye_height / 2, width):
        hints.append(Hint("if it holds two eyes, add {}", "stereo", True))
    hints.append(Hint("if it is a partial panorama, give its field of view with {}", "fov"))
    return InputError(reason, hints)
