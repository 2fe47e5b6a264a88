"""Reading images from files, streams and memory as 8-bit RGB."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ..errors import InputError
from .filesystem import walk_files
from .gpano import GPanoTags, parse_gpano_tags
from .image_formats import ignore_size_warning, open_image

EncodedSource = str | os.PathLike[str] | BinaryIO | bytes
ImageSource = EncodedSource | Image.Image | np.ndarray

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".insp", ".jp2"),
    *(".png", ".tif", ".tiff", ".bmp"),
    *(".webp", ".avif", ".heic", ".heif", ".hif"),
    *(".hdr", ".exr"),
}
# Files that `predict`, `render` and `Result.save` write. They are images, but not input panoramas.
RESULT_SUFFIXES = (
    *(".depth.exr", ".normals.exr", ".confidence.exr"),
    *(".depth.png", ".preview.jpg", ".plan.png"),
)
MAX_WIDTH = 16384
MAX_HEIGHT = 8192
SIZE_LIMIT_MESSAGE = f"larger than the limit of {MAX_WIDTH}x{MAX_HEIGHT} pixels"
TWO_TO_ONE_TOLERANCE = 0.01  # as a fraction of the width; stitchers round sizes and crop borders
ARRAY_NAME = "the array"
UNNAMED_IMAGE_NAME = "the image"


@dataclass
class DecodedImage:
    rgb: np.ndarray
    """(H, W, 3) uint8."""
    name: str
    """The name of the image in error messages."""
    source: Path | None = None
    """The absolute path of the file that it was read from, if any."""
    tags: GPanoTags = field(default_factory=GPanoTags)
    opaque_mask: np.ndarray | None = None
    """(H, W) bool, true where alpha is nonzero. None unless the image is partly transparent."""


def find_image_files(directory: Path) -> list[Path]:
    """Return the images under `directory`, sorted, without hidden files and results."""
    if not directory.is_dir():
        return []
    return sorted(
        path
        for path in walk_files(directory)
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.lower().endswith(RESULT_SUFFIXES)
    )


def read_image(source: ImageSource) -> DecodedImage:
    """Decode `source`, apply its EXIF orientation, and tone-map it if it is linear.

    Args:
        source: A path; a binary file object, which is read from its start, left open, and named in
            errors by its `name`; an encoded image as bytes; a Pillow image; or an (H, W, 3) array
            of uint8, uint16, or floats from 0 to 1.

    Raises:
        InputError: If `source` cannot be read or decoded, or exceeds the size limit.
    """
    if isinstance(source, np.ndarray):
        return DecodedImage(_array_to_rgb(source), ARRAY_NAME)
    name = _get_name(source)
    with _open_source(source, name) as image:
        return _decode_image(image, name, _get_path(source))


def read_full_panorama(path: str | os.PathLike[str]) -> np.ndarray:
    """Return the (H, W, 3) uint8 pixels of a panorama that covers the full sphere.

    Raises:
        InputError: If the file cannot be read, or the image is not 2:1.
    """
    rgb = read_image(path).rgb
    height, width = rgb.shape[:2]
    if not is_two_to_one(height, width):
        raise InputError(
            f"{path}: {width}x{height} is not a full panorama, which is twice as wide as high"
        )
    return rgb


def count_pixels(path: Path) -> int:
    """Return the pixel count from the image's header, without decoding the pixels.

    Raises:
        InputError: If the file is not an image, or exceeds the size limit.
    """
    with _open_source(path, str(path)) as image:
        return image.width * image.height


def is_two_to_one(height: float, width: float, tolerance: float = TWO_TO_ONE_TOLERANCE) -> bool:
    """Whether `width` is twice `height`, within `tolerance` times `width` or within one pixel.

    A `tolerance` of 0 requires the exact ratio.
    """
    if tolerance == 0:
        return width == 2 * height
    return abs(width - 2 * height) <= max(1, tolerance * width)


def check_image_size(width: int, height: int, name: str) -> None:
    """Raise `InputError` if the image called `name` exceeds the size limit."""
    if max(width, height) > MAX_WIDTH or width * height > MAX_WIDTH * MAX_HEIGHT:
        raise InputError(f"{name}: {SIZE_LIMIT_MESSAGE}; its size is {width}x{height}")


def _get_name(source: EncodedSource | Image.Image) -> str:
    if isinstance(source, str | os.PathLike):
        name: object = source
    elif isinstance(source, Image.Image):
        name = getattr(source, "filename", None)
    else:
        name = getattr(source, "name", None)  # an integer, for a file opened by its descriptor
    if name and isinstance(name, str | bytes | os.PathLike):
        return os.fsdecode(name)
    return UNNAMED_IMAGE_NAME


def _get_path(source: EncodedSource | Image.Image) -> Path | None:
    """Return the absolute path of the file that `source` reads, or None if there is no file.

    The `name` of an in-memory stream is not treated as a path, even if a file of that name exists.
    """
    name = _get_name(source)
    is_open_file = isinstance(getattr(source, "raw", source), io.FileIO)
    is_name_a_path = is_open_file or isinstance(source, str | os.PathLike | Image.Image)
    if is_name_a_path and name != UNNAMED_IMAGE_NAME:
        return Path(name).absolute()
    return None


@contextmanager
def _open_source(source: EncodedSource | Image.Image, name: str) -> Iterator[Image.Image]:
    """Yield the image, not yet decoded. Decoding errors in the block become `InputError`s."""
    try:
        with ignore_size_warning(), _open_pillow_image(source, name) as image:
            if image.format == "EPS":  # PostScript is a program, which loading would execute.
                raise UnidentifiedImageError
            check_image_size(image.width, image.height, name)
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: {SIZE_LIMIT_MESSAGE}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image in a format that panodepth reads") from error
    except (OSError, SyntaxError, ValueError, RuntimeError, EOFError) as error:
        reason = getattr(error, "strerror", None) or f"truncated or damaged ({str(error).strip()})"
        raise InputError(f"{name}: {reason}") from error


@contextmanager
def _open_pillow_image(source: EncodedSource | Image.Image, name: str) -> Iterator[Image.Image]:
    if isinstance(source, Image.Image):
        yield source  # The caller owns the image, so it stays open.
        return
    with _open_stream(source, name) as stream:
        stream.seek(0)
        if not stream.read(1):
            raise InputError(f"{name}: empty file")
        with open_image(stream) as image:
            yield image


@contextmanager
def _open_stream(source: EncodedSource, name: str) -> Iterator[BinaryIO]:
    """Yield a seekable stream. Only a file that is opened here is closed afterwards."""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            yield _make_seekable(file)
    elif isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
    elif hasattr(source, "read") and not isinstance(source, io.TextIOBase):
        yield _make_seekable(source)
    else:
        raise InputError(
            f"{name}: its type is {type(source).__name__}; "
            "expected a path, a binary file object, bytes, a Pillow image or an array"
        )


def _make_seekable(stream: BinaryIO) -> BinaryIO:
    if hasattr(stream, "seekable") and stream.seekable():
        return stream
    return io.BytesIO(stream.read())


def _decode_image(image: Image.Image, name: str, path: Path | None) -> DecodedImage:
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    opaque_mask = None
    if image.mode.startswith("I;16"):  # Pillow's own conversion would clip the values to white.
        gray = (np.asarray(image) >> 8).astype(np.uint8)
        rgb = np.dstack([gray] * 3)
    elif image.mode in ("I", "F"):
        raise InputError(f"{name}: holds one channel of 32-bit values; expected 8 or 16 bits")
    else:
        if image.has_transparency_data:
            image = image.convert("RGBA")
            opaque_mask = _compute_opaque_mask(image)
        rgb = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    tags = parse_gpano_tags(image.info.get("xmp") or b"")
    return DecodedImage(rgb, name, source=path, tags=tags, opaque_mask=opaque_mask)


def _compute_opaque_mask(rgba_image: Image.Image) -> np.ndarray | None:
    """Return None for an alpha channel that is nonzero everywhere or nowhere."""
    opaque_mask = np.asarray(rgba_image.getchannel("A")) > 0
    if opaque_mask.all() or not opaque_mask.any():
        return None
    return opaque_mask


def _array_to_rgb(array: np.ndarray) -> np.ndarray:
    """Return a uint8 copy, so that a result does not change when the caller reuses `array`."""
    if array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise InputError(f"{ARRAY_NAME}: its shape is {array.shape}; expected (height, width, 3)")
    height, width = array.shape[:2]
    check_image_size(width, height, ARRAY_NAME)
    if array.dtype == np.uint8:
        return np.array(array, order="C")
    if array.dtype == np.uint16:
        return (array >> 8).astype(np.uint8, order="C")
    if array.dtype.kind != "f":
        raise InputError(
            f"{ARRAY_NAME}: its dtype is {array.dtype}; "
            "expected uint8, uint16 or floats from 0 to 1"
        )
    if not (array.min() >= 0 and array.max() <= 1):
        raise InputError(
            f"{ARRAY_NAME}: its values range from {array.min():g} to {array.max():g}; "
            "expected floats from 0 to 1"
        )
    return (array * 255 + 0.5).astype(np.uint8, order="C")
