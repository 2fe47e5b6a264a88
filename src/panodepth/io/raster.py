"""Decoding an image to the values that it stores, without tone mapping or loss of bit depth."""

import io
import threading

import cv2
import numpy as np
from PIL import TiffImagePlugin

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
SEPARATE_PLANES = 2  # a value of the TIFF tag PlanarConfiguration


class _OpenCvLogSuppressor:
    """Disables OpenCV's process-wide log while any thread is inside the `with` block."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entry_count = 0
        self._original_level = cv2.utils.logging.LOG_LEVEL_SILENT

    def __enter__(self) -> None:
        with self._lock:
            if self._entry_count == 0:
                self._original_level = cv2.utils.logging.getLogLevel()
                cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
            self._entry_count += 1

    def __exit__(self, *exception_info: object) -> None:
        with self._lock:
            self._entry_count -= 1
            if self._entry_count == 0:
                cv2.utils.logging.setLogLevel(self._original_level)


_opencv_log_suppressor = _OpenCvLogSuppressor()


def decode_raster(content: bytes) -> np.ndarray:
    """Return (H, W) or (H, W, C) values in the file's data type and channel order.

    Raises:
        OSError: If `content` cannot be decoded.
    """
    if content.startswith(TIFF_SIGNATURES):
        _check_interleaved(content)
    values = decode_with_opencv(content)
    if values.ndim == 3 and values.shape[2] >= 3:
        values[..., :3] = values[..., 2::-1].copy()  # OpenCV returns BGR.
    return values


def decode_with_opencv(content: bytes) -> np.ndarray:
    """Return the stored values, with color channels in BGR order.

    Raises:
        OSError: If `content` cannot be decoded.
    """
    try:
        with _opencv_log_suppressor:
            values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        raise OSError("its pixels do not decode") from error
    if values is None:
        raise OSError("its pixels do not decode")
    return values


def _check_interleaved(content: bytes) -> None:
    """OpenCV returns wrong values, and no error, for channels that are in separate planes."""
    header_size = 16 if b"+" in content[:4] else 8  # BigTIFF has a longer header.
    tags = TiffImagePlugin.ImageFileDirectory_v2(content[:header_size].ljust(header_size, b"\0"))
    stream = io.BytesIO(content)
    stream.seek(tags.next)
    tags.load(stream)
    is_planar = tags.get(TiffImagePlugin.PLANAR_CONFIGURATION) == SEPARATE_PLANES
    if is_planar and tags.get(TiffImagePlugin.SAMPLESPERPIXEL, 1) > 1:
        raise OSError("its channels are in separate planes; save it with interleaved channels")
