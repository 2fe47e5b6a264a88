"""Rewrites mesh layers for export. Convolutions are ONNX Runtime's fastest 8-bit operators.

The replacement layers take (F, 1, C) features: they support only a batch size of 1.
"""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..mesh import (
    CHILD_COUNT,
    MeshBatchNorm,
    MeshConv,
    MeshPointwise,
    gather_stencil,
    get_cached_stencil,
    height_to_level,
)
from ..sparse_resample import SparseResample
from .spec import is_within_layers

MAX_DEPTHWISE_CHANNELS = 256  # the values that a depthwise convolution sums in parallel
MAX_DENSE_UPSAMPLE_CHANNELS = 64  # up to which a matrix product is faster than sparse resampling
# For each child face, the weights of its parent's stencil.
UPSAMPLE_WEIGHTS = (
    (0.5, 0.0, 0.25, 0.25),
    (0.5, 0.25, 0.0, 0.25),
    (0.5, 0.25, 0.25, 0.0),
    (1.0, 0.0, 0.0, 0.0),
)


class _LinearAsConv(nn.Module):
    """A mesh layer as a 1x1 convolution, after gathering by `stencil` if there is one.

    `weight` is (outputs, inputs). Each face's outputs are split into `output_face_count` faces.
    """

    def __init__(
        self,
        weight: Tensor,
        *,
        bias: Tensor | None,
        stencil: Tensor | None,
        output_face_count: int = 1,
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.detach()[..., None, None].contiguous())
        self.bias = bias
        self.stencil = stencil
        self.out_channels = len(weight) // output_face_count

    def forward(self, x: Tensor) -> Tensor:
        if self.stencil is not None:
            x = gather_stencil(x, self.stencil)
        image = x[None].permute(0, 3, 1, 2)  # (1, C, F, 1)
        convolved = F.conv2d(image, self.weight, self.bias)
        return convolved.permute(0, 2, 3, 1).reshape(-1, 1, self.out_channels)


class _ResampleAsConv(nn.Module):
    """A `SparseResample` as a gather, and a depthwise convolution that sums the K terms."""

    def __init__(self, layer: SparseResample) -> None:
        super().__init__()
        weights = layer.weights.T.contiguous()  # (K, G)
        self.indices = layer.indices.T.flatten()
        self.term_count = len(weights)
        self.row_weights = weights[..., None]
        # If every output row has the same weights, the kernel applies them.
        self.has_uniform_weights = bool((weights == weights[:, :1]).all())
        if self.has_uniform_weights:
            self.kernel = weights[:, 0].clone()
        else:
            self.kernel = torch.ones(self.term_count)

    def forward(self, x: Tensor) -> Tensor:
        channels = x.shape[2]
        terms = x.index_select(0, self.indices).view(self.term_count, -1, channels)  # (K, G, C)
        if not self.has_uniform_weights:
            terms = terms * self.row_weights.expand_as(terms)  # expanded once, at load time
        group_count = math.gcd(MAX_DEPTHWISE_CHANNELS, terms[0].numel())
        kernel = self.kernel.view(1, 1, -1, 1).expand(group_count, -1, -1, -1)
        image = terms.view(1, self.term_count, -1, group_count).permute(0, 3, 1, 2)
        sums = F.conv2d(image, kernel, groups=group_count)  # (1, groups, 1, G * C / groups)
        return sums.permute(0, 2, 3, 1).reshape(-1, 1, channels)


@torch.no_grad()
def fold_batch_norms(model: nn.Module) -> None:
    """Merge each `MeshBatchNorm` of `model` into the preceding mesh layer, in place."""
    sequences = [module for module in model.modules() if isinstance(module, nn.Sequential)]
    for sequence in sequences:
        for norm_index, (layer, norm) in enumerate(pairwise(list(sequence)), start=1):
            if isinstance(layer, MeshPointwise) and isinstance(norm, MeshBatchNorm):
                assert norm.running_mean is not None and norm.running_var is not None
                scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
                layer.weight.mul_(scale)
                layer.bias.copy_((layer.bias - norm.running_mean) * scale + norm.bias)
                sequence[norm_index] = nn.Identity()


def replace_upsample_layers(layers: nn.ModuleList, channels: list[int], heights: list[int]) -> None:
    """Replace the upsampling `layers` that have few channels by dense products, in place.

    `channels` and `heights` describe each layer's input.
    """
    for index in range(len(layers)):
        if channels[index] <= MAX_DENSE_UPSAMPLE_CHANNELS:
            weight = torch.kron(torch.tensor(UPSAMPLE_WEIGHTS), torch.eye(channels[index]))
            stencil = get_cached_stencil(height_to_level(heights[index]))
            layers[index] = _LinearAsConv(
                weight, bias=None, stencil=stencil, output_face_count=CHILD_COUNT
            )


def replace_mesh_layers(model: nn.Module, excluded_layers: tuple[str, ...]) -> None:
    """Replace the linear and resampling layers of `model` by convolutions, in place."""
    for path, layer in list(model.named_modules()):
        if is_within_layers(path, excluded_layers):
            continue
        if isinstance(layer, MeshPointwise):
            stencil = layer.stencil if isinstance(layer, MeshConv) else None
            replacement = _LinearAsConv(layer.weight.T, bias=layer.bias, stencil=stencil)
            model.set_submodule(path, replacement)
        elif isinstance(layer, SparseResample):
            model.set_submodule(path, _ResampleAsConv(layer))
