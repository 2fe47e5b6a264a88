"""SphereFusion as published: ResNet-50 and a mesh ResNet-18, fused and decoded on the mesh."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import ParameterError
from .export.mesh_to_conv import fold_batch_norms, replace_mesh_layers, replace_upsample_layers
from .export.spec import ExportSpec
from .fusion import BiFuse, GateFuse, UniFuse
from .mesh import CHILD_COUNT, ImageToMesh, MeshBatchNorm, MeshSurface, MeshToImage, height_to_level
from .normalization import center_image
from .outputs import LOG_DEPTH_BIAS, ModelOutput
from .resnet import ResNetPyramid

MIN_HEIGHT = 64  # the coarsest features are then on the icosahedron itself
ENCODER_STRIDES = (2, 4, 8, 16, 32)
# Channel counts, in units of half the configuration's `width`.
ENCODER_WIDTH_FACTORS = (2, 2, 4, 8, 16)  # at `ENCODER_STRIDES`
DECODER_WIDTH_FACTORS = (32, 16, 2, 1, 1, 1)  # from stride 32 to stride 1
LOG_DEPTH_RANGE = (-5.0, 6.0)  # 7 mm to 400 m
# A head with more inputs is scaled down, or one step of Adam would change its output too much.
MAX_UNSCALED_HEAD_CHANNELS = 32


@dataclass(frozen=True)
class PublishedSphereFusionConfig:
    """The size of a `PublishedSphereFusion`, and the paper's ablations.

    Attributes:
        height: The row count of the input and of the output.
        width: The channel count of both encoders' first layers. All others are proportional.
        encoders: The encoders that the network has.
        fusion: The module that fuses both encoders' features.
        cache: Whether each level's adjacency is computed once, or in every convolution.
    """

    height: int = 512
    width: int = 64
    encoders: Literal["both", "image", "mesh"] = "both"
    fusion: Literal["gate", "bifuse", "unifuse"] = "gate"
    cache: bool = True
    architecture: Literal["spherefusion"] = "spherefusion"

    def __post_init__(self) -> None:
        if self.height < MIN_HEIGHT or self.height.bit_count() != 1:
            expected = f"a power of two of at least {MIN_HEIGHT}, for SphereFusion"
            raise ParameterError("height", self.height, expected)


def _create_conv_norm_relu(
    mesh: MeshSurface, in_channels: int, out_channels: int, height: int
) -> nn.Sequential:
    conv = mesh.create_conv(in_channels, out_channels, height)
    return nn.Sequential(conv, MeshBatchNorm(out_channels), nn.ReLU())


def _create_fusion(name: str, mesh: MeshSurface, channels: int, height: int) -> nn.Module:
    if name == "gate":
        return GateFuse(mesh, channels)
    fusion_class = {"bifuse": BiFuse, "unifuse": UniFuse}[name]
    return fusion_class(mesh, channels, height)


class MeshBlock(nn.Module):
    """ResNet-18's basic block, on the mesh."""

    def __init__(self, mesh: MeshSurface, in_channels: int, out_channels: int, height: int) -> None:
        super().__init__()
        self.conv1 = _create_conv_norm_relu(mesh, in_channels, out_channels, height=height)
        self.conv2 = nn.Sequential(
            mesh.create_conv(out_channels, out_channels, height), MeshBatchNorm(out_channels)
        )
        self.shortcut = nn.Sequential()
        if in_channels != out_channels:
            self.shortcut.append(mesh.create_pointwise(in_channels, out_channels))
            self.shortcut.append(MeshBatchNorm(out_channels))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv2(self.conv1(x)) + self.shortcut(x))


class MeshEncoder(nn.Module):
    """Maps an image to features on five levels. The stem downsamples by `space_to_depth`.

    `channels`, `heights` and the result are ordered from the finest level.
    """

    def __init__(self, mesh: MeshSurface, channels: list[int], heights: list[int]) -> None:
        super().__init__()
        self.mesh = mesh
        self.sample_image = ImageToMesh(height_to_level(2 * heights[0]), heights[0])
        self.stem = _create_conv_norm_relu(mesh, CHILD_COUNT * 3, channels[0], height=heights[0])
        self.stages = nn.ModuleList()
        for (fine, coarse), height in zip(pairwise(channels), heights[1:], strict=True):
            first_block = MeshBlock(mesh, fine, coarse, height=height)
            second_block = MeshBlock(mesh, coarse, coarse, height=height)
            self.stages.append(nn.Sequential(first_block, second_block))

    def forward(self, image: Tensor) -> list[Tensor]:
        faces = self.sample_image(center_image(image))
        features = [self.stem(self.mesh.space_to_depth(faces))]
        for stage in self.stages:
            features.append(stage(self.mesh.max_pool(features[-1])))
        return features


class MeshDecoder(nn.Module):
    """Maps skip connections on five levels to features on six. All lists start at the coarsest."""

    def __init__(
        self,
        mesh: MeshSurface,
        *,
        skip_channels: list[int],
        channels: list[int],
        heights: list[int],
    ) -> None:
        super().__init__()
        self.channels = channels
        self.heights = heights
        upsampled_channels = [0, *channels[:-1]]
        skip_channels = [*skip_channels, 0]
        self.layers = nn.ModuleList()
        for index, height in enumerate(heights):
            in_channels = upsampled_channels[index] + skip_channels[index]
            layer = _create_conv_norm_relu(mesh, in_channels, channels[index], height=height)
            self.layers.append(layer)
        self.upsample = nn.ModuleList(mesh.create_upsample(height) for height in heights[1:])

    def forward(self, skips: list[list[Tensor]]) -> list[Tensor]:
        """`skips` has, for each level, the tensors to concatenate to its input."""
        features = [self.layers[0](torch.cat(skips[0], -1))]
        for index, upsample in enumerate(self.upsample, start=1):
            x = upsample(features[-1])
            if index < len(skips):
                x = torch.cat([x, *skips[index]], -1)
            features.append(self.layers[index](x))
        return features


class PublishedSphereFusion(nn.Module):
    """Maps (B, 3, height, 2 * height) sRGB from 0 to 1 to a `ModelOutput` with only depth."""

    output_names = frozenset({"log_depth"})

    def __init__(self, config: PublishedSphereFusionConfig) -> None:
        super().__init__()
        self.config = config
        mesh = MeshSurface(cache_adjacency=config.cache)
        channel_unit = config.width // 2
        encoder_channels = [channel_unit * factor for factor in ENCODER_WIDTH_FACTORS]
        decoder_channels = [channel_unit * factor for factor in DECODER_WIDTH_FACTORS]
        image_heights = [config.height // stride for stride in ENCODER_STRIDES]
        mesh_heights = [2 * height for height in image_heights]  # faces are finer than pixels
        output_mesh_height = 2 * config.height

        self.encoder = None
        self.mesh_encoder = None
        if config.encoders != "mesh":
            self.encoder = ResNetPyramid(config.width, encoder_channels)
            self.sample_features = nn.ModuleList(
                ImageToMesh(height_to_level(mesh_height), image_height)
                for mesh_height, image_height in zip(mesh_heights, image_heights, strict=True)
            )
        if config.encoders != "image":
            self.mesh_encoder = MeshEncoder(mesh, encoder_channels, mesh_heights)
        skip_channels = encoder_channels
        if config.encoders == "both":
            self.fuse = nn.ModuleList(
                _create_fusion(config.fusion, mesh, channels, height=height)
                for channels, height in zip(encoder_channels, mesh_heights, strict=True)
            )
            skip_channels = [2 * channels for channels in encoder_channels]
        self.decoder = MeshDecoder(
            mesh,
            skip_channels=skip_channels[::-1],
            channels=decoder_channels,
            heights=[*reversed(mesh_heights), output_mesh_height],
        )
        self.heads = nn.ModuleList(mesh.create_pointwise(count, 1) for count in decoder_channels)
        self.to_image = MeshToImage(height_to_level(output_mesh_height), config.height)

    def forward(self, image: Tensor) -> ModelOutput:
        finest_features = self.decoder(self._compute_skips(image))[-1]
        log_depth = _predict_log_depth(self.heads[-1], finest_features)
        return ModelOutput(self.to_image(log_depth)[:, 0])

    def predict_multiscale_depth(self, image: Tensor) -> list[Tensor]:
        """Return (faces, B) depth in meters on each of the decoder's levels, from the coarsest."""
        levels = zip(self.heads, self.decoder(self._compute_skips(image)), strict=True)
        return [_predict_log_depth(head, features)[..., 0].exp() for head, features in levels]

    def load_pretrained(self, pretrained: dict[str, Tensor]) -> None:
        """Initialize the image encoder, if there is one; see `ResNetPyramid.load_pretrained`."""
        if self.encoder is not None:
            self.encoder.load_pretrained(pretrained)

    def _compute_skips(self, image: Tensor) -> list[list[Tensor]]:
        """Return the decoder's input, from the coarsest level."""
        mesh_features = [] if self.mesh_encoder is None else self.mesh_encoder(image)
        image_features = []
        if self.encoder is not None:
            pyramid = zip(self.sample_features, self.encoder(image), strict=True)
            image_features = [sample(feature_map) for sample, feature_map in pyramid]
        if self.config.encoders == "both":
            levels = zip(self.fuse, mesh_features, image_features, strict=True)
            skips = [[fuse(mesh, sampled), mesh] for fuse, mesh, sampled in levels]
        else:
            skips = [[features] for features in mesh_features or image_features]
        return skips[::-1]

    def convert_to_convolutions(self) -> None:
        """Replace the mesh layers that will be quantized. The batch size must then be 1."""
        replace_upsample_layers(self.decoder.upsample, self.decoder.channels, self.decoder.heights)
        replace_mesh_layers(self, excluded_layers=("heads", "to_image"))

    export_spec = ExportSpec(
        quantization="static",
        # ResNet-50's first stages have small signals on large constant offsets.
        sensitive_layers=("encoder.lateral.0", "encoder.lateral.1", "encoder.lateral.2"),
        prepare=fold_batch_norms,
        prepare_static_quantization=convert_to_convolutions,
    )


def _predict_log_depth(head: nn.Module, features: Tensor) -> Tensor:
    gain = min(1.0, (MAX_UNSCALED_HEAD_CHANNELS / features.shape[-1]) ** 0.5)
    log_depth = LOG_DEPTH_BIAS + gain * head(features).float()
    return log_depth.clamp(*LOG_DEPTH_RANGE)
