"""Selecting the decoder of an image by its signature, without registering formats in Pillow.

A registered format would change what `PIL.Image.open` does for the entire process.
"""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, cast

from PIL import Image, ImageFile

from .hdr import FloatTiffFile, OpenExrFile, RadianceFile

SIGNATURE_BYTES = 16
HEIF_BRANDS = b"heic heix heim heis hevc hevx hevm hevs mif1 msf1".split()
# The exceptions by which a Pillow decoder rejects a file of another format.
WRONG_FORMAT_ERRORS = (SyntaxError, IndexError, TypeError, struct.error)
# An entry of `warnings.filters`: action, message, category, module and line number.
SIZE_WARNING_FILTER = ("ignore", None, Image.DecompressionBombWarning, None, 0)


def open_image(stream: BinaryIO) -> Image.Image:
    """Like `PIL.Image.open`, with HEIF and linear formats as well. `stream` must be seekable."""
    stream.seek(0)
    decoder = _select_decoder(stream.read(SIGNATURE_BYTES))
    if decoder:
        stream.seek(0)
        with suppress(*WRONG_FORMAT_ERRORS):
            return decoder(stream)
    return Image.open(stream)


@contextmanager
def ignore_size_warning() -> Iterator[None]:
    """Ignore Pillow's warning about large images, whose threshold is below panodepth's limit.

    `warnings.catch_warnings` is not thread-safe, because it restores all filters at once. Here,
    each call adds and removes one entry of its own.
    """
    filters = cast(list[Any], warnings.filters)
    filters.insert(0, SIZE_WARNING_FILTER)
    try:
        yield
    finally:
        with suppress(ValueError):  # The filters were reset in the meantime.
            filters.remove(SIZE_WARNING_FILTER)


def _select_decoder(signature: bytes) -> type[ImageFile.ImageFile] | None:
    """Return None for the formats that Pillow identifies itself."""
    for decoder in RadianceFile, OpenExrFile, FloatTiffFile:
        if signature.startswith(decoder.signatures):
            return decoder
    box_type = signature[4:8]
    brand = signature[8:12]
    if box_type == b"ftyp" and brand in HEIF_BRANDS:
        from pillow_heif import HeifImageFile  # imported here to keep start-up fast

        return HeifImageFile
    return None
