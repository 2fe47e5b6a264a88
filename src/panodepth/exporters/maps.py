"""Exporters of depth, normals and confidence, at the size of the input image."""

from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import InputError
from ..io.exr import write_exr
from ..io.npy import write_npy
from ..io.png import write_depth_png
from .source import ExportSource

type MapName = Literal["depth", "normals", "confidence"]


def export_exr(map_name: MapName, source: ExportSource, path: Path) -> None:
    """Write depth as 32-bit floats, and the other maps as 16-bit floats."""
    write_exr(
        path, _get_map(source, map_name), use_float16=map_name != "depth", fast_compression=True
    )


def export_npy(map_name: MapName, source: ExportSource, path: Path) -> None:
    write_npy(path, _get_map(source, map_name))


def export_depth_png(source: ExportSource, path: Path) -> None:
    write_depth_png(path, source.maps.depth, source.png_scale)


def _get_map(source: ExportSource, map_name: MapName) -> np.ndarray:
    maps = source.maps
    values = {"depth": maps.depth, "normals": maps.normals, "confidence": maps.confidence}[map_name]
    if values is None:
        raise InputError(f"{source.image_name}: the result has no {map_name} map")
    return values
