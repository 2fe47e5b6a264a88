"""The pretrained models, by name."""

import os
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

type ModelSource = str | os.PathLike[str] | None
"""A pretrained model's name, the path of a model file or checkpoint, or None for the default."""

WEIGHTS_DIRECTORY = Path(__file__).parent.parent / "weights"


class PretrainedModel(NamedTuple):
    path: Path
    license: str


PRETRAINED_MODELS = {
    "small": PretrainedModel(WEIGHTS_DIRECTORY / "panodepth-small.onnx", license="Apache-2.0"),
}
DEFAULT_MODEL_NAME = "small"
DEFAULT_MODEL_PATH = PRETRAINED_MODELS[DEFAULT_MODEL_NAME].path


def resolve_model_path(model: ModelSource) -> Path:
    """Return the file that `model` refers to.

    The string "small" is a name, even if the working directory has such a file. `Path("small")`,
    "./small" and "small.onnx" are paths.

    Raises:
        InputError: If `model` is a bare word that is neither a name nor an existing file.
    """
    if model is None:
        return DEFAULT_MODEL_PATH
    if isinstance(model, str) and model in PRETRAINED_MODELS:
        return PRETRAINED_MODELS[model].path
    path = Path(model)
    is_bare_word = isinstance(model, str) and model == path.stem
    if is_bare_word and not path.exists():
        raise InputError(
            f"{model}: no such model file; the pretrained models are {', '.join(PRETRAINED_MODELS)}"
        )
    return path
