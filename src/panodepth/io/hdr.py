"""Radiance, OpenEXR and float TIFF files, as Pillow images that are tone-mapped when they load."""

import io
import re
from typing import Any, ClassVar

import numpy as np
import OpenEXR
from PIL import Image, ImageFile, TiffImagePlugin

from .raster import decode_with_opencv

MIDDLE_GRAY = 0.3  # the geometric mean of the luminance after exposure
WHITE_POINT = 3.0  # the exposed value that becomes white
GAMMA = 2.2
LUMINANCE_WEIGHTS = (0.2126, 0.7152, 0.0722)  # Rec. 709
MIN_LUMINANCE = 1e-20  # keeps the logarithm finite
METERING_PERCENTILES = (25, 95)  # Metering clips shadows and light sources to this range.
METERING_ROW_COUNT = 128
METERING_COLUMN_STRIDE = 8
BAND_ROW_COUNT = 64  # A band of this many rows stays in the CPU cache.
MAX_RADIANCE_HEADER_BYTES = 2**16
TIFF_HEADER_BYTES = 8
TIFF_FLOAT_FORMAT = 3  # a value of the TIFF tag SampleFormat


def tone_map_linear(linear: np.ndarray) -> np.ndarray:
    """Convert (H, W, 3) linear light in any unit to uint8, with automatic exposure.

    The curve is Reinhard's, extended with a white point.
    """
    gain = _compute_exposure_gain(linear)
    rgb = np.empty(linear.shape, np.uint8)
    for start in range(0, len(linear), BAND_ROW_COUNT):
        rows = slice(start, start + BAND_ROW_COUNT)
        exposed = np.fmax(linear[rows] * gain, 0).clip(max=WHITE_POINT)
        compressed = exposed * (1 + exposed / WHITE_POINT**2) / (1 + exposed)
        rgb[rows] = 255 * compressed ** (1 / GAMMA) + 0.5
    return rgb


def _compute_exposure_gain(linear: np.ndarray) -> np.float32:
    row_stride = max(1, len(linear) // METERING_ROW_COUNT)
    samples = linear[::row_stride, ::METERING_COLUMN_STRIDE].astype(np.float32)
    samples = np.nan_to_num(samples, posinf=0)
    nonblack_mask = samples.max(axis=-1) > 0
    if not nonblack_mask.any():
        return np.float32(MIDDLE_GRAY)
    luminance = (samples @ LUMINANCE_WEIGHTS)[nonblack_mask].clip(MIN_LUMINANCE)
    lower_bound, upper_bound = np.percentile(luminance, METERING_PERCENTILES)
    geometric_mean = np.exp(np.log(luminance.clip(lower_bound, upper_bound)).mean())
    return np.float32(MIDDLE_GRAY / geometric_mean)


class LinearImageFile(ImageFile.ImageFile):
    """Implements Pillow's plugin interface, which includes `_open`, `_mode`, `_size` and `_im`."""

    signatures: ClassVar[tuple[bytes, ...]]
    """The signatures with which a file of this format can start."""

    def _open(self) -> None:
        self._mode = "RGB"
        self._size = self.read_size()

    def load(self) -> Any:
        if self._im is None:
            assert self.fp is not None
            self.fp.seek(0)
            linear = self.decode_linear(self.fp.read())
            self.im = Image.fromarray(tone_map_linear(linear)).im
        return Image.Image.load(self)

    def read_size(self) -> tuple[int, int]:
        """Return the width and height from the header."""
        raise NotImplementedError

    def decode_linear(self, content: bytes) -> np.ndarray:
        """Return (H, W, 3) linear RGB."""
        bgr = decode_with_opencv(content)
        return bgr[..., 2::-1]


class RadianceFile(LinearImageFile):
    format = "RADIANCE"
    signatures = (b"#?RAD", b"#?RGB")

    def read_size(self) -> tuple[int, int]:
        assert self.fp is not None
        header = self.fp.read(MAX_RADIANCE_HEADER_BYTES)
        match = re.search(rb"\n-Y (?P<height>\d+) \+X (?P<width>\d+)\n", header)
        if not match:
            raise OSError("its header gives no size")
        return int(match["width"]), int(match["height"])


class FloatTiffFile(LinearImageFile):
    format = "FLOATTIFF"
    signatures = (b"II*\0", b"MM\0*")

    def read_size(self) -> tuple[int, int]:
        assert self.fp is not None
        tags = TiffImagePlugin.ImageFileDirectory_v2(self.fp.read(TIFF_HEADER_BYTES))
        self.fp.seek(tags.next)
        tags.load(self.fp)
        if tags.get(TiffImagePlugin.SAMPLEFORMAT, ())[:3] != (TIFF_FLOAT_FORMAT,) * 3:
            raise SyntaxError("not three channels of floats")  # Pillow's own decoder is tried next.
        return tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH]


class OpenExrFile(LinearImageFile):
    format = "OPENEXR"
    signatures = (b"v/1\x01",)

    def read_size(self) -> tuple[int, int]:
        with OpenEXR.File(self.fp, header_only=True) as file:
            (min_x, min_y), (max_x, max_y) = file.header()["dataWindow"]
            return int(max_x) - int(min_x) + 1, int(max_y) - int(min_y) + 1

    def decode_linear(self, content: bytes) -> np.ndarray:
        with OpenEXR.File(io.BytesIO(content)) as file:
            channels = {name: channel.pixels for name, channel in file.channels().items()}
        if "Y" in channels:
            return np.dstack([channels["Y"]] * 3)
        color_layers = [name for name, pixels in channels.items() if pixels.ndim == 3]
        if not color_layers:
            raise OSError(f"it has no color channels, only {', '.join(channels)}")
        main_layer = min(color_layers, key=len)  # The names of other layers have a prefix.
        return channels[main_layer][..., :3]
