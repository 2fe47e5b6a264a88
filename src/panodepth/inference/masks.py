"""The mask of the input pixels that take part in a prediction."""

import cv2
import numpy as np

from ..errors import InputError
from ..io.image import DecodedImage, ImageSource, read_image
from .options import Options
from .projection import Projection, is_same_aspect

# The fraction of the first eye's pixels that must be valid for the network to have enough context.
MIN_VALID_FRACTION = 0.02
MIN_USER_MASK_FRACTION = 0.4  # a mask that keeps a smaller fraction is probably inverted
# The largest 8-bit value that counts as black in a mask with transparency. It is low because such a
# mask may be a copy of the input image with a region erased.
MAX_BLACK_INTENSITY = 16


def compute_valid_mask(
    image: DecodedImage, projection: Projection, options: Options
) -> np.ndarray | None:
    """Combine the image's transparency, `options.nadir` and `options.mask`.

    Returns:
        (H, W) bool for all eyes, false at excluded pixels; None if there is nothing to combine.

    Raises:
        InputError: If `options.mask` is unreadable, inverted or of another aspect ratio, or if
            nearly all pixels are excluded.
    """
    masks = []
    if image.opaque_mask is not None:
        masks.append(image.opaque_mask)
    if options.nadir:
        masks.append(_compute_nadir_mask(options.nadir, image, projection))
    if options.mask is not None:
        masks.append(_load_user_mask(options.mask, image, projection.eye_count))
    if not masks:
        return None
    valid_mask = np.logical_and.reduce(masks)
    valid_fraction = valid_mask[: len(valid_mask) // projection.eye_count].mean()
    if valid_fraction < MIN_VALID_FRACTION:
        raise InputError(
            f"{image.name}: {1 - valid_fraction:.1%} of the pixels are transparent or masked; "
            f"expected at most {1 - MIN_VALID_FRACTION:.0%}"
        )
    return valid_mask


def _compute_nadir_mask(
    radius_degrees: float, image: DecodedImage, projection: Projection
) -> np.ndarray:
    height, width = image.rgb.shape[:2]
    column_rays = projection.window.rays(height // projection.eye_count, 1)
    valid_rows = column_rays[..., 2] > -np.cos(np.radians(radius_degrees))  # (eye height, 1)
    return np.broadcast_to(np.tile(valid_rows, (projection.eye_count, 1)), (height, width))


def _load_user_mask(source: ImageSource, image: DecodedImage, eye_count: int) -> np.ndarray:
    """Return the mask at the size of `image`. `source` covers either all eyes or one eye."""
    mask, mask_name = _read_binary_mask(source)
    if mask.mean() < MIN_USER_MASK_FRACTION:
        raise InputError(
            f"{mask_name}: may be inverted: {1 - mask.mean():.0%} of it is black, which excludes "
            f"pixels; expected at most {1 - MIN_USER_MASK_FRACTION:.0%}"
        )
    height, width = image.rgb.shape[:2]
    for candidate in mask, np.tile(mask, (eye_count, 1)):
        if is_same_aspect(candidate.shape[1] / len(candidate), height, width):
            resized = cv2.resize(
                candidate.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST_EXACT
            )
            return resized > 0
    raise InputError(
        f"{mask_name}: the size is {mask.shape[1]}x{len(mask)}; "
        f"expected the aspect ratio of {image.name}, {width}x{height}"
    )


def _read_binary_mask(source: ImageSource) -> tuple[np.ndarray, str]:
    """Return a bool mask, true at the pixels to keep, and its name for error messages."""
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return source > source.max() / 2, "the mask"
    image = read_image(source)
    green = image.rgb[..., 1]
    if image.opaque_mask is None:
        return green > green.max() / 2, image.name
    opaque_nonblack_mask = image.opaque_mask & (green > MAX_BLACK_INTENSITY)
    is_mostly_opaque = image.opaque_mask.mean() > 0.5
    if is_mostly_opaque and opaque_nonblack_mask.any():
        return opaque_nonblack_mask, image.name
    # The opaque pixels are paint on a transparent layer.
    return ~image.opaque_mask, image.name
