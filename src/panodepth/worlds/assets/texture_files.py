"""Photographed surface textures, read from a directory with one subdirectory for each kind."""

import logging
import math
from pathlib import Path

import cv2
import numpy as np

from ...errors import InputError
from ...io.image import find_image_files, read_image
from .textures import TEXTURE_SIZE

logger = logging.getLogger(__name__)

TEXTURE_KINDS = (
    "asphalt", "bricks", "ground", "pattern", "paving", "planks",
    "plaster", "rough", "stones", "tiles", "wood",
)  # fmt: skip


def find_texture_files(directory: Path) -> dict[str, list[Path]]:
    """Return the sorted image files of each kind that has a subdirectory in `directory`.

    Raises:
        InputError: If `directory` or a kind's subdirectory has no image, or if an image is not
            under a subdirectory that is named after one of `TEXTURE_KINDS`.
    """
    expected = f"expected images in subdirectories named {', '.join(TEXTURE_KINDS)}"
    paths = find_image_files(directory)
    if not paths:
        raise InputError(f"{directory}: no textures found there; {expected}")
    paths_by_kind: dict[str, list[Path]] = {}
    for path in paths:
        if path.parent == directory:
            raise InputError(f"{path}: not in a subdirectory; {expected}")
        kind = path.relative_to(directory).parts[0]
        if kind not in TEXTURE_KINDS:
            raise InputError(f"{directory / kind}: unknown texture kind {kind!r}; {expected}")
        paths_by_kind.setdefault(kind, []).append(path)
    for kind in TEXTURE_KINDS:
        if (directory / kind).is_dir() and kind not in paths_by_kind:
            raise InputError(f"{directory / kind}: no textures found there; {expected}")
    return paths_by_kind


def load_textures(directory: Path) -> dict[str, list[np.ndarray]]:
    """Return the textures in `directory` by kind. An unreadable file is logged and skipped."""
    textures: dict[str, list[np.ndarray]] = {}
    for kind, paths in find_texture_files(directory).items():
        for path in paths:
            try:
                texture = read_texture(path)
            except InputError as error:
                logger.warning("%s; skipped", error)
                continue
            textures.setdefault(kind, []).append(texture)
    return textures


def read_texture(path: Path) -> np.ndarray:
    """Return the image at `path` as (TEXTURE_SIZE, TEXTURE_SIZE, 3) uint8, bottom row first.

    Transparent pixels take the mean color of the others.
    """
    image = read_image(path)
    rgb = image.rgb
    if image.opaque_mask is not None:
        rgb = rgb.copy()
        rgb[~image.opaque_mask] = rgb[image.opaque_mask].mean(axis=0)
    return np.flipud(_tile_to_square(rgb)).copy()


def _tile_to_square(rgb: np.ndarray) -> np.ndarray:
    """Repeat `rgb` along its shorter side. A crop would not tile, and a stretch would distort."""
    height, width = rgb.shape[:2]
    row_count = max(1, round(width / height))
    column_count = max(1, round(height / width))
    tile_size = (math.ceil(TEXTURE_SIZE / column_count), math.ceil(TEXTURE_SIZE / row_count))
    tile = cv2.resize(rgb, tile_size, interpolation=cv2.INTER_AREA)
    tiled = np.tile(tile, (row_count, column_count, 1))
    return cv2.resize(tiled, (TEXTURE_SIZE, TEXTURE_SIZE), interpolation=cv2.INTER_AREA)
