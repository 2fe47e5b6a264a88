"""A contact sheet: one image with a grid of thumbnails of a rendered dataset."""

import math
from pathlib import Path

import cv2
import numpy as np

from ..io.jpeg import write_jpeg
from .rendered import RenderedSet

CONTACT_SHEET_NAME = "sheet.jpg"
THUMBNAIL_WIDTH = 256
THUMBNAIL_HEIGHT = 128
COLUMN_COUNT = 7
MAX_THUMBNAIL_COUNT = 15 * COLUMN_COUNT  # makes the sheet about square


def write_contact_sheet(directory: Path) -> None:
    """Write thumbnails of evenly spaced samples of the rendered dataset in `directory` into it."""
    dataset = RenderedSet(directory)
    sample_indices = dataset.list_indices()
    positions = np.unique(np.linspace(0, len(sample_indices) - 1, MAX_THUMBNAIL_COUNT).astype(int))
    row_count = math.ceil(len(positions) / COLUMN_COUNT)
    sheet = np.zeros((row_count * THUMBNAIL_HEIGHT, COLUMN_COUNT * THUMBNAIL_WIDTH, 3), np.uint8)
    for cell_index, position in enumerate(positions):
        rgb = dataset.read(sample_indices[position]).rgb
        row, column = divmod(cell_index, COLUMN_COUNT)
        top = row * THUMBNAIL_HEIGHT
        left = column * THUMBNAIL_WIDTH
        sheet[top : top + THUMBNAIL_HEIGHT, left : left + THUMBNAIL_WIDTH] = cv2.resize(
            rgb, (THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT), interpolation=cv2.INTER_AREA
        )
    write_jpeg(directory / CONTACT_SHEET_NAME, sheet, quality=85)
