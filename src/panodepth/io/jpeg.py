"""Writing JPEG files."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .atomic import write_atomically


def write_jpeg(path: Path, rgb: np.ndarray, **options: Any) -> None:
    """Write (H, W, 3) uint8 pixels atomically. `options` are those of Pillow's JPEG encoder."""
    # Given a file, Pillow ignores a short write, so a full disk would truncate it with no error.
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, "JPEG", **options)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(buffer.getvalue())
