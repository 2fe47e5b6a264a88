"""Static quantization of a whole graph, with activation ranges from calibration images."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization import calibrate

from ...runtime.model_file import INPUT_NAME

type Ranges = dict[str, tuple[Any, Any]]  # each tensor's minimum and maximum, as arrays

REDUCTION_OPERATORS = ("ReduceMin", "ReduceMax")
# Of the images' extremes. One atypical image can raise a maximum thirtyfold, which would leave
# only a few quantization levels for the others.
MINIMUM_PERCENTILE = 25
MAXIMUM_PERCENTILE = 75
# Their input needs no larger range than their output.
RANGE_PRESERVING_OPERATORS = ("Relu", "Reshape", "Transpose", "Squeeze", "Unsqueeze")


def quantize_graph(
    proto: onnx.ModelProto, images: Sequence[np.ndarray], sensitive_layers: tuple[str, ...]
) -> onnx.ModelProto:
    """Return `proto` with 7-bit weights and 8-bit activations.

    Args:
        proto: A float32 graph, with the exporter's node metadata.
        images: Typical inputs, of the graph's size.
        sensitive_layers: The paths of modules that stay in float32, with all that they depend on.
    """
    ranges = _measure_ranges(proto, images)
    _propagate_ranges_backward(proto.graph, ranges)
    float_nodes = _list_sensitive_nodes(proto.graph, sensitive_layers)
    float_nodes += _list_head_nodes(proto.graph)
    with tempfile.TemporaryDirectory() as directory, _suppress_quantizer_log():
        ranges_path = Path(directory) / "ranges.json"
        output_path = Path(directory) / "model.onnx"
        tensors_data = calibrate.TensorsData(calibrate.CalibrationMethod.MinMax, ranges)
        calibrate.save_tensors_data(tensors_data, ranges_path)
        quantization.quantize_static(
            proto,
            output_path,
            calibration_cache_path=ranges_path,
            per_channel=True,
            reduce_range=True,  # 7-bit weights; see `quantization.MAX_QUANTIZED_VALUE`
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=float_nodes,
            extra_options={
                "OpTypesToExcludeOutputQuantization": ["Gemm"],
                "ForceQuantizeNoInputCheck": True,  # gathers then copy bytes, not floats
            },
        )
        return onnx.load(output_path)


@contextmanager
def _suppress_quantizer_log() -> Iterator[None]:
    """Drop the quantizer's inapplicable warnings, and no other records, from the root logger."""
    quantizer_directory = Path(quantization.__file__).parent

    def is_from_other_source(record: logging.LogRecord) -> bool:
        return not Path(record.pathname).is_relative_to(quantizer_directory)

    root = logging.getLogger()
    # Without a handler, `logging.warning` would call `basicConfig`, which installs one permanently.
    fallback_handler = None if root.handlers else logging.lastResort
    root.addFilter(is_from_other_source)
    if fallback_handler:
        root.addHandler(fallback_handler)
    try:
        yield
    finally:
        root.removeFilter(is_from_other_source)
        if fallback_handler:
            root.removeHandler(fallback_handler)


def _measure_ranges(proto: onnx.ModelProto, images: Sequence[np.ndarray]) -> Ranges:
    """Return each float tensor's typical range. ONNX Runtime's calibrator would need over 20 GB."""
    instrumented, tensor_names = _add_reduction_outputs(proto)
    options = onnxruntime.SessionOptions()
    # Run the nodes in their listed order, so that each tensor is reduced and freed at once.
    options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse = False
    options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(instrumented.SerializeToString(), options)
    output_names = [name + operator for name in tensor_names for operator in REDUCTION_OPERATORS]
    extremes = np.array([session.run(output_names, {INPUT_NAME: image}) for image in images])
    minima = np.percentile(extremes[:, ::2], MINIMUM_PERCENTILE, axis=0, method="lower")
    maxima = np.percentile(extremes[:, 1::2], MAXIMUM_PERCENTILE, axis=0, method="higher")
    return {
        name: (np.array([minimum]), np.array([maximum]))
        for name, minimum, maximum in zip(tensor_names, minima, maxima, strict=True)
    }


def _add_reduction_outputs(proto: onnx.ModelProto) -> tuple[onnx.ModelProto, list[str]]:
    """Return a copy of `proto` that outputs its float tensors' extremes, and their names."""
    instrumented = onnx.shape_inference.infer_shapes(proto)
    graph = instrumented.graph
    float_names = {
        value.name
        for value in (*graph.value_info, *graph.output)
        if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    }
    nodes = []
    tensor_names = []
    for node in graph.node:
        nodes.append(node)
        for name in float_names.intersection(node.output):
            tensor_names.append(name)
            for operator in REDUCTION_OPERATORS:
                nodes.append(onnx.helper.make_node(operator, [name], [name + operator], keepdims=0))
                graph.output.add().name = name + operator
    del graph.node[:]
    graph.node.extend(nodes)
    return instrumented, tensor_names


def _propagate_ranges_backward(graph: onnx.GraphProto, ranges: Ranges) -> None:
    """Remove the negative range of tensors that are only reshaped before a ReLU, in place."""
    consumer_counts = Counter(name for node in graph.node for name in node.input)
    for node in reversed(graph.node):
        if node.op_type not in RANGE_PRESERVING_OPERATORS:
            continue
        input_name = node.input[0]
        if input_name in ranges and consumer_counts[input_name] == 1:
            ranges[input_name] = ranges[node.output[0]]


def _list_sensitive_nodes(graph: onnx.GraphProto, sensitive_layers: tuple[str, ...]) -> list[str]:
    """Return the names of the nodes of `sensitive_layers`, and of their ancestors."""
    required_tensors: set[str] = set()
    node_names = []
    for node in reversed(graph.node):
        metadata = "".join(entry.value for entry in node.metadata_props)  # has the module's path
        is_sensitive = any(layer in metadata for layer in sensitive_layers)
        if is_sensitive or not required_tensors.isdisjoint(node.output):
            required_tensors.update(node.input)
            node_names.append(node.name)
    return node_names


def _list_head_nodes(graph: onnx.GraphProto) -> list[str]:
    """Return the names of the last convolutions and of what follows; 256 depths are too few."""
    tensors_before_linear_node: set[str] = set()
    node_names = []
    for node in reversed(graph.node):
        precedes_linear_node = not tensors_before_linear_node.isdisjoint(node.output)
        if precedes_linear_node or node.op_type in ("Conv", "Gemm"):
            tensors_before_linear_node.update(node.input)
        if not precedes_linear_node and node.op_type != "Gemm":  # its output is not quantized
            node_names.append(node.name)
    return node_names
