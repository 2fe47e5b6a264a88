"""PNG files that record their unit."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from ..errors import ParameterError

UNITS_KEY = "units_per_metre"
MAX_VALUE = 65535
DEFAULT_SCALE = 1000.0  # stored units per meter: millimeters


def check_png_scale(scale: float | None) -> None:
    """Raise `ParameterError` unless `scale` is None, or positive and finite."""
    if scale is not None and not 0 < scale < math.inf:
        raise ParameterError("png_scale", scale, expected="a positive number of units per meter")


def choose_png_scale(depth: np.ndarray) -> float:
    """Return the largest power of ten, up to 1000, at which all finite `depth` fits 16 bits."""
    max_depth = float(depth.max(where=np.isfinite(depth), initial=0))
    scale = DEFAULT_SCALE
    while max_depth * scale > MAX_VALUE:
        scale /= 10
    return scale


def write_depth_png(path: Path, depth: np.ndarray, scale: float | None = None) -> None:
    """Write `depth` times `scale` as 16-bit integers. By default, `choose_png_scale` sets `scale`.

    Depth that is not finite, or that exceeds 16 bits at `scale`, is stored as 0.
    """
    check_png_scale(scale)
    if scale is None:
        scale = choose_png_scale(depth)
    scaled_depth = depth * scale + 0.5
    valid_mask = scaled_depth < MAX_VALUE + 1  # false for NaN and inf
    values = np.zeros(depth.shape, np.uint16)
    np.copyto(values, np.maximum(scaled_depth, 1), casting="unsafe", where=valid_mask)
    description = f"Metres along the ray, times {scale:.12g}; 0 is no depth"
    write_png(path, values, {UNITS_KEY: f"{scale:.12g}", "Description": description})


def write_png(path: Path, pixels: np.ndarray, metadata: dict[str, str]) -> None:
    """Write `pixels` with fast compression, and `metadata` as text chunks."""
    info = PngImagePlugin.PngInfo()
    for key, text in metadata.items():
        info.add_text(key, text)
    Image.fromarray(pixels).save(path, "PNG", pnginfo=info, compress_level=1)
