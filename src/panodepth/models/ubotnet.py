"""UBotNet, UBotNet Lite and UNet128: one U-Net, with or without attention at its bottleneck."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import ParameterError
from ..sphere.rays import compute_pixel_rays
from .export.spec import ExportSpec
from .normalization import center_image
from .outputs import ModelOutput, orient_towards_camera

MAX_DEPTH = 150.0  # meters; the network predicts depth as a fraction of this, and 1 for sky
SKY_THRESHOLD = 0.8  # the fraction above which a pixel counts as sky
MIN_DEPTH_FRACTION = 1e-4  # keeps the logarithm finite
INITIAL_DEPTH_LOGIT = -2.0  # most of a scene is much nearer than `MAX_DEPTH`
LEVEL_COUNT = 5
BOTTLENECK_STRIDE = 2 ** (LEVEL_COUNT - 1)
MIN_HEIGHT = 2 * BOTTLENECK_STRIDE
BOTTLENECK_RATIO = 4  # of a block's channels to its attention layer's
HEAD_COUNT = 4  # of attention


@dataclass(frozen=True)
class UBotNetConfig:
    """The size and the variant of a `UBotNet`.

    Attributes:
        height: The row count of the input and of the output.
        width: The first level's channel count, which doubles at each further level.
        blocks: The number of attention blocks. 0 gives the plain U-Net, with max pooling and
            one-layer heads.
        separable: Whether the convolutions are depthwise separable.
    """

    height: int = 256
    width: int = 128
    blocks: int = 3
    separable: bool = False
    architecture: Literal["ubotnet"] = "ubotnet"

    def __post_init__(self) -> None:
        if self.height < MIN_HEIGHT or self.height % BOTTLENECK_STRIDE:
            expected = f"a multiple of {BOTTLENECK_STRIDE} of at least {MIN_HEIGHT}, for UBotNet"
            raise ParameterError("height", self.height, expected)


class BlurPool(nn.Module):
    """Anti-aliased pooling: a maximum at stride 1, then a binomial blur at stride 2."""

    kernel: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        binomial = torch.tensor([0.25, 0.5, 0.25])
        kernel = binomial.outer(binomial).repeat(channels, 1, 1, 1)
        self.register_buffer("kernel", kernel, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        maxima = F.max_pool2d(x, 2, stride=1)
        padded = F.pad(maxima, (1, 1, 1, 1), "replicate")
        return F.conv2d(padded, self.kernel, stride=2, groups=len(self.kernel))


class RelativeAttention(nn.Module):
    """Self-attention on (B, C, height, 2 * height), with relative position embeddings per axis."""

    row_offsets: Tensor
    column_offsets: Tensor

    def __init__(self, channels: int, height: int) -> None:
        super().__init__()
        width = 2 * height
        head_width = channels // HEAD_COUNT
        self.project = nn.Conv2d(channels, 3 * channels, kernel_size=1, bias=False)
        self.row_embed = nn.Parameter(torch.randn(2 * height - 1, head_width) / head_width**0.5)
        self.column_embed = nn.Parameter(torch.randn(2 * width - 1, head_width) / head_width**0.5)
        self.register_buffer("row_offsets", _compute_offset_indices(height), persistent=False)
        self.register_buffer("column_offsets", _compute_offset_indices(width), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        projected = self.project(x).unflatten(1, (3, HEAD_COUNT, -1))
        query, key, value = projected.movedim(3, -1).unbind(1)  # (B, heads, H, W, head width)
        query = query * query.shape[-1] ** -0.5
        position_scores = self._compute_position_scores(query)
        content_scores = query.flatten(2, 3) @ key.flatten(2, 3).transpose(2, 3)
        attended = (content_scores + position_scores).softmax(-1) @ value.flatten(2, 3)
        return attended.transpose(2, 3).reshape(x.shape)

    def _compute_position_scores(self, query: Tensor) -> Tensor:
        """Return (B, heads, H * W, H * W) products of each query with each offset's embedding."""
        row_keys = self.row_embed[self.row_offsets]
        column_keys = self.column_embed[self.column_offsets]
        row_scores = torch.einsum("bhyxc,ykc->bhyxk", query, row_keys)
        column_scores = torch.einsum("bhyxc,xkc->bhyxk", query, column_keys)
        scores = row_scores[..., None] + column_scores[..., None, :]  # (B, heads, H, W, H, W)
        return scores.flatten(4).flatten(2, 3)


def _compute_offset_indices(size: int) -> Tensor:
    """Return the (size, size) embedding index for each query position and key position."""
    positions = torch.arange(size)
    return positions - positions[:, None] + size - 1


class BottleneckBlock(nn.Module):
    """A ResNet bottleneck block with attention instead of its 3x3 convolution."""

    def __init__(self, channels: int, height: int) -> None:
        super().__init__()
        hidden_channels = channels // BOTTLENECK_RATIO
        output_norm = nn.BatchNorm2d(channels)
        nn.init.zeros_(output_norm.weight)  # the block starts as the identity
        self.layers = nn.Sequential(
            nn.Conv2d(channels, hidden_channels, kernel_size=1, bias=False),
            nn.BatchNorm2d(hidden_channels),
            nn.ReLU(),
            RelativeAttention(hidden_channels, height),
            nn.BatchNorm2d(hidden_channels),
            nn.ReLU(),
            nn.Conv2d(hidden_channels, channels, kernel_size=1, bias=False),
            output_norm,
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.layers(x))


def _create_double_conv(in_channels: int, out_channels: int, separable: bool) -> nn.Sequential:
    kernel_size = 1 if separable else 3
    layers = nn.Sequential()
    for channels in in_channels, out_channels:
        if separable:
            layers.append(nn.Conv2d(channels, channels, 3, padding=1, groups=channels, bias=False))
        layers.append(nn.Conv2d(channels, out_channels, kernel_size, padding="same", bias=False))
        layers.append(nn.BatchNorm2d(out_channels))
        layers.append(nn.ReLU())
    return layers


def _create_head(
    in_channels: int, out_channels: int, *, has_hidden_layer: bool, initial_bias: float
) -> nn.Module:
    hidden_channels = in_channels // 2 if has_hidden_layer else in_channels
    output_layer = nn.Conv2d(hidden_channels, out_channels, kernel_size=1)
    nn.init.constant_(output_layer.bias, initial_bias)  # type: ignore[arg-type]
    if not has_hidden_layer:
        return output_layer
    hidden_layer = nn.Conv2d(in_channels, hidden_channels, kernel_size=1)
    return nn.Sequential(hidden_layer, nn.ReLU(), output_layer)


class UBotNet(nn.Module):
    """Maps (B, 3, height, 2 * height) sRGB from 0 to 1 to a `ModelOutput` without confidence."""

    output_names = frozenset({"log_depth", "normals", "sky"})
    export_spec = ExportSpec(quantization="static")
    rays: Tensor

    def __init__(self, config: UBotNetConfig) -> None:
        super().__init__()
        self.config = config
        has_attention = config.blocks > 0
        channels = [config.width * 2**level for level in range(LEVEL_COUNT)]
        self.encoder = nn.ModuleList([_create_double_conv(3, channels[0], config.separable)])
        self.upsample = nn.ModuleList()
        self.decoder = nn.ModuleList()
        for fine, coarse in pairwise(channels):
            pool = BlurPool(fine) if has_attention else nn.MaxPool2d(2)
            convolutions = _create_double_conv(fine, coarse, config.separable)
            self.encoder.append(nn.Sequential(pool, convolutions))
            self.upsample.insert(0, nn.ConvTranspose2d(coarse, fine, kernel_size=2, stride=2))
            self.decoder.insert(0, _create_double_conv(coarse, fine, config.separable))
        bottleneck_height = config.height // BOTTLENECK_STRIDE
        self.middle = nn.Sequential(
            *(BottleneckBlock(channels[-1], bottleneck_height) for _ in range(config.blocks))
        )
        self.depth = _create_head(
            channels[0], 1, has_hidden_layer=has_attention, initial_bias=INITIAL_DEPTH_LOGIT
        )
        self.normals = _create_head(channels[0], 3, has_hidden_layer=has_attention, initial_bias=0)
        rays = torch.from_numpy(compute_pixel_rays(config.height)).permute(2, 0, 1)
        self.register_buffer("rays", rays.contiguous(), persistent=False)

    def forward(self, image: Tensor) -> ModelOutput:
        depth_fraction, normal_colors = self.predict_normalized(image)
        return ModelOutput(
            log_depth=depth_fraction.clamp(min=MIN_DEPTH_FRACTION).log() + math.log(MAX_DEPTH),
            normals=orient_towards_camera(2 * normal_colors - 1, self.rays),
            sky=depth_fraction - SKY_THRESHOLD,
        )

    def predict_normalized(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Return the outputs that the paper's losses take, both from 0 to 1.

        Returns:
            (B, H, W) depth as a fraction of `MAX_DEPTH`, and (B, 3, H, W) normals as colors.
        """
        x = center_image(image)
        skips = []
        for stage in self.encoder:
            x = stage(x)
            skips.append(x)
        x = self.middle(skips.pop())
        for upsample, stage in zip(self.upsample, self.decoder, strict=True):
            x = stage(torch.cat([upsample(x), skips.pop()], 1))
        depth_fraction = self.depth(x)[:, 0].float().sigmoid()
        normal_colors = self.normals(x).float().sigmoid()
        return depth_fraction, normal_colors
