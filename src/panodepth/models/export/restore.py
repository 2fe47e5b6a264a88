"""Reads a PyTorch network from a model file."""

from pathlib import Path

import onnx
import torch
from torch import Tensor

from ...errors import InputError
from ...runtime.model_file import InvalidModelFileError, parse_metadata, verify_model_file
from ..config_format import parse_config
from ..registry import AnyNetwork, create_model
from ..weight_names import migrate_weight_names
from .quantization import dequantize_state
from .spec import INITIALIZER_PREFIX


def restore_model(path: Path) -> AnyNetwork:
    """Return the network in the model file at `path`, with dequantized weights.

    Raises:
        InputError: If the file is missing or damaged, or its architecture is not restorable.
    """
    verify_model_file(path)
    try:
        proto = onnx.load(path, "protobuf", load_external_data=False)
    except Exception as error:  # each protobuf implementation has its own error types
        raise InvalidModelFileError(path) from error
    metadata = parse_metadata({entry.key: entry.value for entry in proto.metadata_props}, path)
    model = create_model(parse_config(metadata["config"]))
    if not model.export_spec.is_restorable:
        raise InputError(
            f"{path}: this network's model file runs only on a CPU; use its checkpoint"
        )
    state = _read_initializers(proto.graph)
    if metadata["format_version"] == 1:
        state = migrate_weight_names(state)
    state = dequantize_state(state)
    model.load_state_dict({name: state[name] for name in model.state_dict()})
    return model


def _read_initializers(graph: onnx.GraphProto) -> dict[str, Tensor]:
    state = {}
    for initializer in graph.initializer:
        name = initializer.name.removeprefix(INITIALIZER_PREFIX)
        state[name] = torch.tensor(onnx.numpy_helper.to_array(initializer))
    return state
