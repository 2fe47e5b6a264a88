"""The digest of everything but the input that determines a result."""

import json
from pathlib import Path
from typing import Any

from ..inference.options import Options
from ..io.hashing import compute_digest, compute_file_digest

PIPELINE_VERSION = 2  # increment when the same input, model and options give different results


def compute_settings_digest(
    model_path: Path, options: Options, *, every: int, png_scale: float | None
) -> str:
    """Return the digest that is stored in each record.

    Include a new setting only when it is not at its default, so that existing results stay valid.
    """
    stored_options = {
        "camera_height": options.camera_height,
        "fov": options.fov,
        "horizon": options.horizon,
        "stereo": options.stereo,
        "mask": None,  # its content is added below, and its path is irrelevant
        "nadir": options.nadir,
        "level": options.level,
        "force": options.force,
    }
    settings: list[Any] = [PIPELINE_VERSION, every, stored_options, compute_file_digest(model_path)]
    if isinstance(options.mask, Path):
        settings.append(compute_file_digest(options.mask))
    if png_scale is not None:
        settings.append({"png_scale": float(png_scale)})
    return compute_digest(json.dumps(settings, default=float).encode())
