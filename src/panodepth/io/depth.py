"""Reading depth and normal maps, in the formats of datasets and of other programs."""

from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from ..errors import InputError
from .exr import read_exr
from .image_formats import ignore_size_warning
from .png import UNITS_KEY
from .raster import decode_raster

DPT_SIGNATURE = 202021.25  # the first float32 of a Middlebury or Sintel file
DPT_HEADER_WORDS = 3  # the signature, the width and the height
UNIT_LENGTH_TOLERANCE = 0.02  # well above the rounding error of 8-bit normals
UINT16_INVALID_DEPTH = 65535  # the convention of datasets, in files that record no scale


def read_depth(path: Path, scale: float | None = None) -> np.ndarray:
    """Return (H, W) float32 depth in meters.

    Args:
        path: An EXR, NPY, NPZ or DPT file, or an image with more than 8 bits per channel.
        scale: Stored units per meter. It is ignored if the file records its own scale.

    Raises:
        InputError: If the file cannot be read, has 8 bits or several different channels, or holds
            integers whose scale is unknown.
    """
    values, recorded_scale = _read_values(path, "depth")
    if values.dtype.itemsize == 1:
        raise InputError(f"{path}: holds 8-bit values, as a preview does; expected 16 or 32 bits")
    values = values.squeeze()
    if values.ndim == 3 and np.array_equal(values[..., 0], values[..., 1], equal_nan=True):
        values = values[..., 0]
    if values.ndim != 2:
        raise InputError(f"{path}: its shape is {values.shape}; expected one channel of depth")
    scale = recorded_scale or scale
    if values.dtype.kind != "f" and not scale:
        raise InputError(
            f"{path}: holds integers in an unknown unit; give its scale, which is 1000 for mm"
        )
    depth = values.astype(np.float32) / np.float32(scale or 1)
    if values.dtype == np.uint16 and not recorded_scale:
        depth[values == UINT16_INVALID_DEPTH] = np.nan
    return depth


def read_normals(path: Path) -> np.ndarray:
    """Return (H, W, 3) float32 normals, in the file's axes. Unsigned integers span -1 to 1.

    Raises:
        InputError: If the file cannot be read, or does not hold three channels of unit vectors.
    """
    values, _ = _read_values(path, "normals")
    if values.ndim != 3 or values.shape[2] not in (3, 4):
        raise InputError(f"{path}: its shape is {values.shape}; expected three channels of normals")
    if values.dtype.kind == "u":
        values = values / np.iinfo(values.dtype).max * 2 - 1
    normals = values[..., :3].astype(np.float32)
    if _is_color_encoded(normals):
        raise InputError(f"{path}: holds colors and not unit normals; expected values from -1 to 1")
    return normals


def _is_color_encoded(normals: np.ndarray) -> bool:
    """Whether the vectors have no negative component, and mostly do not have unit length."""
    if (normals < 0).any():
        return False
    lengths = np.linalg.norm(normals, axis=-1)
    lengths = lengths[lengths > 0]
    return len(lengths) > 0 and bool(np.median(np.abs(lengths - 1)) > UNIT_LENGTH_TOLERANCE)


def has_normals(path: Path) -> bool:
    """Whether a depth file is an archive that holds normals as well."""
    if path.suffix.lower() != ".npz":
        return False
    with np.load(path) as archive:
        return "normals" in archive


def _read_values(
    path: Path, map_name: Literal["depth", "normals"]
) -> tuple[np.ndarray, float | None]:
    """Return the stored values, and the units per meter if the file records them."""
    try:
        match path.suffix.lower():
            case ".exr":
                return read_exr(path), None
            case ".npy":
                return np.load(path), None
            case ".npz":
                with np.load(path) as archive:
                    return archive[map_name], None
            case ".dpt":
                return _read_dpt(path), None
        values = decode_raster(path.read_bytes())
        return values, _read_units_per_meter(path)
    except (OSError, RuntimeError, ValueError, KeyError, EOFError) as error:
        raise InputError(f"{path}: cannot be read as {map_name} ({error})") from error


def _read_units_per_meter(path: Path) -> float | None:
    if path.suffix.lower() != ".png":
        return None
    with ignore_size_warning(), Image.open(path) as image:
        return float(image.info.get(UNITS_KEY, 0)) or None


def _read_dpt(path: Path) -> np.ndarray:
    words = np.fromfile(path, "<f4")
    if len(words) < DPT_HEADER_WORDS or words[0] != DPT_SIGNATURE:
        raise ValueError("it lacks the signature of a .dpt file")
    width, height = words[1:DPT_HEADER_WORDS].view("<i4")
    return words[DPT_HEADER_WORDS:].reshape(height, width)
