"""Writing checkpoints. `models.checkpoint` describes their format, and reads them."""

import io
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO
from safetensors.torch import save
from torch import Tensor, nn

from ..io.atomic import write_atomically
from ..models.checkpoint import BACKBONE_FILE, read_checkpoint
from ..models.lora import LoraLinear


class AtomicCheckpointIO(TorchCheckpointIO):
    """Writes checkpoints atomically, and reads them without running code."""

    preloaded_checkpoint: dict[str, Any] | None = None

    def preload_checkpoint(self, path: Path) -> dict[str, Any]:
        """Read `path`, and keep the result so that the next `load_checkpoint` need not read it."""
        self.preloaded_checkpoint = read_checkpoint(path)
        return self.preloaded_checkpoint

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        # When it writes to a file, torch.save converts an OSError to a RuntimeError without errno.
        buffer = io.BytesIO()
        torch.save(checkpoint, buffer)
        with write_atomically(Path(path)) as temporary_path:
            temporary_path.write_bytes(buffer.getvalue())

    def load_checkpoint(self, path: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        checkpoint = self.preloaded_checkpoint or read_checkpoint(Path(path))
        self.preloaded_checkpoint = None  # frees its memory once Lightning has restored it
        return checkpoint


class PeriodicCheckpoint(Callback):
    """Replaces the checkpoint at `path` at intervals of the run's clock, which devices share."""

    def __init__(self, path: Path, interval_seconds: float) -> None:
        self.path = path
        self.interval_seconds = interval_seconds
        self._last_save_seconds = 0.0

    def on_train_start(self, trainer: Trainer, pl_module: Any) -> None:
        self._last_save_seconds = pl_module.elapsed_seconds

    def on_train_batch_end(self, trainer: Trainer, pl_module: Any, *_: Any, **__: Any) -> None:
        if pl_module.elapsed_seconds - self._last_save_seconds >= self.interval_seconds:
            trainer.save_checkpoint(self.path, weights_only=False)
            self._last_save_seconds = pl_module.elapsed_seconds


def get_backbone_weights(model: nn.Module) -> dict[str, Tensor]:
    """The frozen matrices of `model`'s LoRA layers, which checkpoints omit."""
    return {
        f"{name}.weight": layer.weight
        for name, layer in model.named_modules()
        if isinstance(layer, LoraLinear)
    }


def write_backbone(model: nn.Module, run_directory: Path) -> None:
    """Write the weights that `model`'s checkpoints omit, if there are any."""
    if weights := get_backbone_weights(model):
        with write_atomically(run_directory / BACKBONE_FILE) as temporary_path:
            temporary_path.write_bytes(save(weights))
