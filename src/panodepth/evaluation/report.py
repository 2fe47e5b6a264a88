"""The result of an evaluation, and its files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..io.atomic import write_atomically
from ..io.jpeg import write_jpeg
from ..io.text import write_csv, write_json
from .accumulator import ImageScore
from .metrics import Metrics

SUMMARY_NAME = "scores.json"
IMAGE_SCORES_NAME = "scores.csv"
WORST_CASES_NAME = "worst.jpg"


@dataclass(frozen=True, kw_only=True)
class EvaluationReport:
    """What `evaluate_dataset` returns."""

    dataset_description: str
    predictor_description: str
    protocol_description: str
    size_description: str
    is_raw: bool
    """Whether the network's unprocessed output was scored."""
    mean_metrics: Metrics
    image_scores: dict[str, ImageScore] = field(repr=False)
    """The score of each image, keyed by sample name."""
    skipped_names: list[str]
    """The samples without ground truth in the protocol's depth range."""
    absrel_by_latitude: dict[str, float]
    """AbsRel, keyed by a latitude range in degrees, such as "0 to 30"."""
    absrel_by_distance: dict[str, float]
    """AbsRel, keyed by a range of ground-truth depth in meters, such as "2 to 4"."""
    worst_cases_image: np.ndarray = field(repr=False)
    """(H, W, 3) uint8 thumbnails of the images with the highest AbsRel."""

    def save(self, output_directory: str | os.PathLike[str]) -> None:
        """Write `scores.json`, `scores.csv` and `worst.jpg`, creating the directory if needed."""
        directory = Path(output_directory)
        directory.mkdir(parents=True, exist_ok=True)
        # No file is replaced until all three are written, so that a failure cannot mix two reports.
        with (
            write_atomically(directory / SUMMARY_NAME) as summary_path,
            write_atomically(directory / IMAGE_SCORES_NAME) as image_scores_path,
            write_atomically(directory / WORST_CASES_NAME) as worst_cases_path,
        ):
            write_json(summary_path, self._serialize_summary())
            write_csv(image_scores_path, self._serialize_image_scores())
            write_jpeg(worst_cases_path, self.worst_cases_image, quality=90)

    def _serialize_summary(self) -> dict[str, Any]:
        return {
            "data": self.dataset_description,
            "scored": self.predictor_description,
            "protocol": self.protocol_description,
            "size": self.size_description,
            "raw": self.is_raw,
            "images": len(self.image_scores),
            "skipped": self.skipped_names,
            "mean": self.mean_metrics,
            "absrel_by": {"latitude": self.absrel_by_latitude, "distance": self.absrel_by_distance},
        }

    def _serialize_image_scores(self) -> list[dict[str, Any]]:
        return [
            {"image": name, "pixels": float(score.valid_pixel_count), **score.metrics}
            for name, score in self.image_scores.items()
        ]


def format_markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """Return a table with aligned columns. The first of `rows` is the header."""
    header, *body = rows
    column_widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    separator = ["-" * width for width in column_widths]
    lines = []
    for row in [header, separator, *body]:
        cells = [cell.ljust(width) for cell, width in zip(row, column_widths, strict=True)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
