"""Reads checkpoints: float weights, optimizer state and the recipe, in a file that runs no code.

Version 2 is a Lightning checkpoint with these entries:

- `panodepth`: `format_version`, `recipe`, `steps`, `seconds` and `has_backbone_file`.
- `state_dict`: the network's weights, under the prefix `model.`.
- `optimizer_state`: each parameter's optimizer state, by the parameter's name.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ..errors import InputError, check_format_version
from ..runtime.model_file import is_checkpoint
from .checkpoint_migration import migrate_version_1
from .config_format import parse_config
from .export.restore import restore_model
from .registry import AnyNetwork, create_model

FORMAT_VERSION = 2
WEIGHT_PREFIX = "model."
BACKBONE_FILE = "backbone.safetensors"  # beside a LoRA network's checkpoint: its frozen matrices


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Return the checkpoint at `path`, migrated to the current format.

    Raises:
        InputError: If the file is missing, damaged or of an unsupported format version.
    """
    try:
        checkpoint = torch.load(path, "cpu", weights_only=True)
        version = checkpoint["panodepth"]["format_version"]
    except Exception as error:  # unpickling fails with errors of every type
        raise InputError(f"{path}: missing, damaged, or not a panodepth checkpoint") from error
    if check_format_version(version, FORMAT_VERSION, path) == 1:
        return migrate_version_1(checkpoint)
    return checkpoint


def read_model(path: Path) -> AnyNetwork:
    """Return the network in the checkpoint or model file at `path`.

    Raises:
        InputError: If the file is missing or damaged, or is a model file that is not restorable.
    """
    if is_checkpoint(path):
        return load_model_from_checkpoint(read_checkpoint(path), path)
    return restore_model(path)


def average_checkpoints(paths: Sequence[Path]) -> AnyNetwork:
    """Return the network with the mean weights of the checkpoints or model files at `paths`.

    The mean is only useful if the networks were fine-tuned from the same weights.

    Raises:
        InputError: If a file cannot be read, or the networks' configurations differ.
    """
    model = read_model(paths[0])
    for model_count, path in enumerate(paths[1:], start=2):
        other = read_model(path)
        if other.config != model.config:
            raise InputError(
                f"{path}: holds another kind of network than {paths[0]}: "
                f"{other.config}; expected {model.config}"
            )
        other_state = other.state_dict()
        for name, mean in model.state_dict().items():
            if mean.is_floating_point():
                mean.lerp_(other_state[name], 1 / model_count)
    return model


def load_model_from_checkpoint(checkpoint: dict[str, Any], path: Path) -> AnyNetwork:
    """Return the network in `checkpoint`, which was read from `path`."""
    header = checkpoint["panodepth"]
    stored = checkpoint["state_dict"]
    state = {name.removeprefix(WEIGHT_PREFIX): value for name, value in stored.items()}
    if header["has_backbone_file"]:
        state |= _read_backbone(path.with_name(BACKBONE_FILE))
    model = create_model(parse_config(header["recipe"]["model"]))
    model.load_state_dict(state)
    return model


def _read_backbone(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"{path}: missing or damaged; a LoRA network's checkpoint needs this file of its run"
        ) from error
