"""Metric depth, surface normals and 3D models from one 360° photo."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import telemetry  # noqa: F401 (must precede the import of onnxruntime)
from .errors import InputError, require_extra
from .inference.model import Model
from .inference.options import Options
from .inference.result import Result
from .loading import load, predict

if TYPE_CHECKING:
    from .batch.job import predict_many
    from .batch.outcome import Outcome

__all__ = ["InputError", "Model", "Options", "Outcome", "Result", "load", "predict", "predict_many"]

_DEFERRED_NAME_MODULES = {"predict_many": ".batch.job", "Outcome": ".batch.outcome"}


def __getattr__(name: str) -> Any:
    """Import the batch code and PyTorch on first access, since one prediction needs neither."""
    if name in _DEFERRED_NAME_MODULES:
        return getattr(import_module(_DEFERRED_NAME_MODULES[name], __name__), name)
    if name == "models":
        with require_extra("train", "panodepth.models"):
            return import_module(".models", __name__)
    raise AttributeError(f"module 'panodepth' has no attribute {name!r}")
