"""Dynamic quantization: linear layers with integer weights, which need no calibration.

Each layer measures one scale for its whole input at run time. Outliers in the activations, such as
DINOv2-large has, make that too inexact.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .spec import is_within_layers

MAX_QUANTIZED_VALUE = 63  # 7 bits: full 8-bit products overflow on x86 processors that lack VNNI
MIN_WEIGHT_RANGE = 1e-12  # keeps the scale of an all-zero column positive
# Weights that were never quantized have a mean rounding error of 0.25 steps.
MAX_REQUANTIZATION_ERROR = 0.22
NOISE_MARGIN = 0.001  # steps; keeps floating-point error from changing an exact integer

# The buffers of `QuantizedLinear`, as a model file names them.
QUANTIZED_WEIGHT_NAME = "quantized_weight"
WEIGHT_SCALE_NAME = "weight_scale"


class QuantizedLinear(nn.Module):
    """A linear layer with integer weights and a scale for each output. It runs only in ONNX."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach().T.contiguous()  # (inputs, outputs)
        scale = weight.abs().amax(0).clamp(min=MIN_WEIGHT_RANGE) / MAX_QUANTIZED_VALUE
        self.register_buffer(WEIGHT_SCALE_NAME, scale)
        self.register_buffer(QUANTIZED_WEIGHT_NAME, _round_weights(weight / scale).to(torch.int8))
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        zero_point = None
        inputs: Any = (x, self.quantized_weight, self.weight_scale, zero_point, self.bias)
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            inputs,
            dtype=x.dtype,
            shape=(*x.shape[:-1], len(self.bias)),
            version=1,
        )


class Float16Linear(nn.Module):
    """A linear layer that stores float16 weights and computes in float32."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = nn.Parameter(linear.weight.detach().half())
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight.float(), self.bias)


def quantize_linear_layers(model: nn.Module, float16_layers: tuple[str, ...]) -> None:
    """Replace each `nn.Linear` of `model` in place. Those within `float16_layers` stay floats."""
    for path, layer in list(model.named_modules()):
        if not isinstance(layer, nn.Linear):
            continue
        if is_within_layers(path, float16_layers):
            model.set_submodule(path, Float16Linear(layer))
        else:
            model.set_submodule(path, QuantizedLinear(layer))


def dequantize_state(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return `state` with an `nn.Linear` weight added for each `QuantizedLinear` in it."""
    weights = {}
    for name, tensor in state.items():
        layer, _, suffix = name.rpartition(".")
        if suffix == QUANTIZED_WEIGHT_NAME:
            weights[f"{layer}.weight"] = (tensor * state[f"{layer}.{WEIGHT_SCALE_NAME}"]).T
    return state | weights


def _round_weights(values: Tensor) -> Tensor:
    """Round `values`, which are in quantization steps, to integers.

    Weights that were fine-tuned from a model file are still close to integers, so rounding to the
    nearest would undo the fine-tuning. They are rounded stochastically, which is unbiased.
    """
    nearest = values.round()
    if (values - nearest).abs().mean() > MAX_REQUANTIZATION_ERROR:
        return nearest
    noise = torch.rand(values.shape, generator=torch.Generator().manual_seed(0))
    rounded = (values + noise.clamp(NOISE_MARGIN, 1 - NOISE_MARGIN)).floor()
    return rounded.clamp(-MAX_QUANTIZED_VALUE, MAX_QUANTIZED_VALUE)
