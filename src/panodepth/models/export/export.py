"""Writes a PyTorch network as a model file."""

import copy
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxscript.optimizer
import torch

from ...errors import InputError
from ...io.atomic import write_atomically
from ...runtime.backend import OUTPUT_NAMES
from ...runtime.model_file import INPUT_NAME, append_checksum, serialize_metadata
from ...runtime.onnx_backend import OnnxBackend
from ...sphere.warp import resize_image
from ..config_format import serialize_config
from ..registry import AnyNetwork
from ..torch_backend import InferenceWrapper, TorchBackend
from .calibration import quantize_graph
from .quantization import quantize_linear_layers
from .spec import INITIALIZER_PREFIX
from .synthetic_image import render_checkered_room

MAX_LOG_DEPTH_ERROR = 0.05  # the mean absolute error that quantization may cause
OPSET_VERSION = 20
SUPERSAMPLING_FACTOR = 2  # of the synthetic image


def export_model(
    model: AnyNetwork,
    path: Path,
    attribution: Mapping[str, str],
    *,
    check_image: np.ndarray | None = None,
    calibration_images: Sequence[np.ndarray] = (),
) -> float:
    """Write `model` to `path`, after verifying the file's depth against PyTorch's.

    Args:
        model: The network, which is not modified. Its `export_spec` selects the quantization.
        path: The model file to write.
        attribution: The `licence` and `origin` to record in the file.
        check_image: The (H, 2H, 3) uint8 panorama to verify on. The default is the first of
            `calibration_images`, or else a synthetic room.
        calibration_images: Typical panoramas, which static quantization needs.

    Returns:
        The mean absolute difference in log depth between the file and PyTorch.

    Raises:
        InputError: If that exceeds `MAX_LOG_DEPTH_ERROR`. No file is written.
    """
    height = model.config.height
    shape = (height, 2 * height)
    calibration_images = [resize_image(image, shape) for image in calibration_images]
    if check_image is None and calibration_images:
        check_image = calibration_images[0]
    elif check_image is None:
        check_image = render_checkered_room(SUPERSAMPLING_FACTOR * height)
    rgb = resize_image(check_image, shape)
    expected = TorchBackend(copy.deepcopy(model)).run(rgb)

    exported_model = copy.deepcopy(model).cpu().eval()
    proto = _convert_to_onnx(exported_model, rgb, calibration_images)
    _remove_debug_information(proto.graph)
    config = serialize_config(exported_model.config)
    onnx.helper.set_model_props(proto, serialize_metadata(config, attribution))

    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(append_checksum(proto.SerializeToString()))
        actual = OnnxBackend(temporary_path).run(rgb)
        error = float(np.abs(actual.log_depth - expected.log_depth).mean())
        if not error <= MAX_LOG_DEPTH_ERROR:  # also true for NaN
            raise InputError(
                f"{path}: not written; its depth differs from PyTorch's by {error:.1%}; "
                f"expected at most {MAX_LOG_DEPTH_ERROR:.0%}"
            )
    return error


def _convert_to_onnx(
    model: AnyNetwork, rgb: np.ndarray, calibration_images: Sequence[np.ndarray]
) -> onnx.ModelProto:
    """Trace and quantize `model` as its `export_spec` declares. This modifies `model`."""
    spec = model.export_spec
    if spec.prepare:
        spec.prepare(model)
    if spec.quantization == "dynamic":
        quantize_linear_layers(model, float16_layers=spec.sensitive_layers)
        return _trace_model(model, rgb)
    if not calibration_images:
        return _trace_model(model, rgb)
    if spec.prepare_static_quantization:
        spec.prepare_static_quantization(model)
    return quantize_graph(_trace_model(model, rgb), calibration_images, spec.sensitive_layers)


def _trace_model(model: AnyNetwork, rgb: np.ndarray) -> onnx.ModelProto:
    with _suppress_exporter_warnings():
        program = torch.onnx.export(
            InferenceWrapper(model).eval(),
            (torch.tensor(rgb),),
            input_names=[INPUT_NAME],
            output_names=[name for name in OUTPUT_NAMES if name in model.output_names],
            opset_version=OPSET_VERSION,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    if model.export_spec.is_restorable:  # the full optimizer would merge and rename weights
        onnxscript.optimizer.inline(program.model)
        onnxscript.optimizer.fold_constants(program.model, should_fold=_should_fold)
        onnxscript.optimizer.remove_unused_nodes(program.model)
    else:
        onnxscript.optimizer.optimize(program.model)
    return program.model_proto


@contextmanager
def _suppress_exporter_warnings() -> Iterator[None]:
    logger = logging.getLogger("torch.onnx")
    previous_level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    finally:
        logger.setLevel(previous_level)


def _should_fold(node: Any) -> bool | None:
    """Return False if `node` reads a weight, and None, for the optimizer's default, otherwise."""
    for value in node.inputs:
        if value is not None and value.name.startswith(INITIALIZER_PREFIX):
            return False
    return None


def _remove_debug_information(graph: onnx.GraphProto) -> None:
    """Remove the inferred shapes, and the stack traces, which have the local file paths."""
    for element in graph, *graph.node, *graph.input, *graph.initializer:
        del element.metadata_props[:]
    del graph.value_info[:]
