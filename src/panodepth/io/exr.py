"""Depth and normal maps as OpenEXR files."""

import io
from pathlib import Path

import numpy as np
import OpenEXR

MAX_UNCOMPRESSED_HEIGHT = 512  # rows; `fast_compression` stores smaller maps uncompressed
PREFERRED_CHANNELS = ("RGB", "RGBA", "Z")


def write_exr(
    path: Path, image: np.ndarray, *, use_float16: bool = False, fast_compression: bool = False
) -> None:
    """Write an (H, W) image as channel Z, or an (H, W, 3) image as channels R, G and B.

    Args:
        path: The file to write.
        image: The values.
        use_float16: Store float16. Otherwise, store float32 and record that the unit is meters.
        fast_compression: Compress less, in about a quarter of the time.
    """
    if not fast_compression:
        compression = OpenEXR.ZIP_COMPRESSION
    elif len(image) > MAX_UNCOMPRESSED_HEIGHT:
        compression = OpenEXR.RLE_COMPRESSION
    else:
        compression = OpenEXR.NO_COMPRESSION
    header = {"compression": compression, "type": OpenEXR.scanlineimage}
    if not use_float16:
        header["units"] = "metres"
    channel_name = "Z" if image.ndim == 2 else "RGB"
    pixels = np.ascontiguousarray(image, np.float16 if use_float16 else np.float32)
    buffer = io.BytesIO()  # Given a path, OpenEXR would hide the cause of a failed write.
    with OpenEXR.File(header, {channel_name: pixels}) as file:
        file.write(buffer)
    # A view from `getbuffer` would outlive a failed write, and raise when it is collected.
    path.write_bytes(buffer.getvalue())


def read_exr(path: Path) -> np.ndarray:
    """Return the color channels as (H, W, C), or else Z or the first channel as (H, W), float32."""
    with OpenEXR.File(str(path)) as file:
        channels = file.channels()
        preferred_names = [name for name in PREFERRED_CHANNELS if name in channels]
        channel_name = preferred_names[0] if preferred_names else min(channels)
        return channels[channel_name].pixels.astype(np.float32)
