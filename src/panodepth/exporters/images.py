"""Exporters of visualizations."""

from pathlib import Path

import numpy as np
from PIL import Image

from ..geometry.point_map import POINT_CLOUD_HEIGHT
from ..io.png import write_png
from ..visualization.preview import render_preview
from ..visualization.top_view import render_top_view
from .source import ExportSource

PREVIEW_JPEG_QUALITY = 90
TOP_VIEW_SCALE_KEY = "pixels_per_metre"  # a documented PNG text entry


def export_preview(source: ExportSource, path: Path) -> None:
    maps = source.maps
    write_preview(render_preview(maps.rgb, maps.depth, maps.normals), path)


def write_preview(preview: np.ndarray, path: Path) -> None:
    """Write the image that `render_preview` returned as a JPEG."""
    Image.fromarray(preview).save(path, format="JPEG", quality=PREVIEW_JPEG_QUALITY)


def export_top_view(source: ExportSource, path: Path) -> None:
    top_view = render_top_view(source.get_point_map(POINT_CLOUD_HEIGHT))
    write_png(path, top_view.rgb, {TOP_VIEW_SCALE_KEY: f"{top_view.pixels_per_meter:.6g}"})
