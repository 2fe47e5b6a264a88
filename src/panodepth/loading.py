"""Selects a model's backend: ONNX Runtime, or PyTorch for checkpoints and for a GPU."""

from functools import cache
from pathlib import Path
from typing import Any

from .errors import InputError, ParameterError, require_extra
from .inference.model import Model
from .inference.result import Result
from .io.image import ImageSource
from .runtime.backend import InferenceBackend
from .runtime.model_file import is_checkpoint
from .runtime.onnx_backend import OnnxBackend
from .runtime.pretrained import ModelSource, resolve_model_path

DEVICES = ("cpu", "cuda")


def load(path: ModelSource = None, device: str = "cpu", threads: int | None = None) -> Model:
    """Load a model.

    Args:
        path: A pretrained model's name, such as "small", or the path of a model file or a
            checkpoint. None selects the default model.
        device: "cpu" or "cuda". CUDA and checkpoints need the `train` extra.
        threads: The thread count of one prediction from a model file. None uses every core.

    Raises:
        InputError: If the file is missing or damaged, or `device` is unknown or unavailable.
    """
    if device not in DEVICES:
        raise ParameterError("device", device, expected=" or ".join(DEVICES))
    model_path = resolve_model_path(path)
    if device == "cpu" and not is_checkpoint(model_path):
        return Model(OnnxBackend(model_path, threads))
    return Model(_load_torch_backend(model_path, device))


def predict(photo: ImageSource, camera_height: float | None = None, **options: Any) -> Result:
    """Call `Model.predict` on the default model, which is loaded once."""
    return _get_default_model().predict(photo, camera_height, **options)


@cache
def _get_default_model() -> Model:
    return load()


def _load_torch_backend(path: Path, device: str) -> InferenceBackend:
    subject = "a GPU" if device == "cuda" else f"{path}: a checkpoint"
    with require_extra("train", subject):
        import torch

        if device == "cuda" and not torch.cuda.is_available():
            reason = "finds no NVIDIA GPU" if torch.version.cuda else "was built without it"
            raise InputError(f"cannot use CUDA: this PyTorch {reason}")
        from .models.checkpoint import read_model
        from .models.torch_backend import TorchBackend
    return TorchBackend(read_model(path), device)
