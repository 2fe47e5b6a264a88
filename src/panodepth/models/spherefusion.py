"""The default network: a narrow SphereFusion on DINOv2, with normals, sky, confidence and up."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import ParameterError
from ..sphere.rays import angles_to_rays, compute_latitudes, compute_longitudes
from .bands import Bands, count_rows, list_band_shapes, list_token_counts, upsample_width
from .dinov2 import Dinov2
from .export.spec import ExportSpec
from .fusion import GateFuse
from .gravity import GravityHead
from .lora import merge_lora_layers
from .normalization import center_image
from .outputs import LOG_DEPTH_BIAS, ModelOutput, orient_towards_camera
from .surface import SURFACES, Surface

TOKEN_STRIDE = 16  # input pixels along a token's side
MIN_MESH_HEIGHT = 64  # the coarsest features are then on the icosahedron itself
FUSED_LEVEL_COUNT = 3  # the decoder's coarsest levels, which receive the tokens
SPACE_TO_DEPTH_FACTOR = 4  # channels of a merged cell, per channel of its four source cells
HEAD_CHANNELS = 7  # the normal's three, log depth, plane weight, sky and confidence

# Trained weights depend on these.
NORMAL_RAY_BIAS = 0.5  # a head whose output is zero predicts normals that face the camera
PLANE_GAIN = 0.3
SKY_GAIN = 4
MIN_PLANE_SINE = 0.03  # of the latitude; it bounds a plane's depth at the horizon


@dataclass(frozen=True)
class SphereFusionConfig:
    """The size and the heads of a `SphereFusion`.

    Attributes:
        surface: The decoder's grid: the icosphere ("mesh") or the equirectangular image ("flat").
        height: The row count of the input and of the output.
        encoder_width: The image encoder's embedding dimension.
        feature_layers: The encoder blocks, counted from 1, whose outputs the decoder reads.
        decoder_channels: The channel counts at 1/16, 1/8, 1/4 and 1/2 of `height`.
        bands: The tokens' latitude bands. None gives every token row the same column count.
        gravity: Whether a head estimates the up vector.
        lora_rank: If above 0, the encoder's matrices are frozen and adapted by LoRA.
    """

    surface: Literal["mesh", "flat"] = "flat"
    height: int = 256
    encoder_width: int = 384
    feature_layers: tuple[int, ...] = (3, 6, 9, 12)
    decoder_channels: tuple[int, ...] = (128, 80, 48, 32)
    bands: Bands | None = None
    gravity: bool = False
    lora_rank: int = 0

    @property
    def token_bands(self) -> Bands:
        return self.bands or ((self.height // TOKEN_STRIDE, 1),)

    @property
    def token_width(self) -> int:
        return self.encoder_width * len(self.feature_layers)

    def __post_init__(self) -> None:
        if self.surface not in SURFACES:
            raise ParameterError("surface", self.surface, expected=" or ".join(SURFACES))
        if self.height < TOKEN_STRIDE or self.height % TOKEN_STRIDE:
            expected = f"a positive multiple of {TOKEN_STRIDE}"
            raise ParameterError("height", self.height, expected)
        is_power_of_two = self.height.bit_count() == 1
        if self.surface == "mesh" and (self.height < MIN_MESH_HEIGHT or not is_power_of_two):
            expected = f"a power of two of at least {MIN_MESH_HEIGHT}, for a mesh"
            raise ParameterError("height", self.height, expected)
        row_count = count_rows(self.token_bands)
        if TOKEN_STRIDE * row_count != self.height:
            expected = f"{TOKEN_STRIDE * row_count}, for the bands {self.bands}"
            raise ParameterError("height", self.height, expected)
        if any(factor < 1 or 2 * row_count % factor for _, factor in self.token_bands):
            expected = f"downsampling factors that divide {2 * row_count}"
            raise ParameterError("bands", self.bands, expected)


class ResidualBlock(nn.Module):
    def __init__(self, surface: Surface, channels: int, height: int) -> None:
        super().__init__()
        self.conv1 = surface.create_conv(channels, channels, height)
        self.conv2 = surface.create_conv(channels, channels, height)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv2(F.relu(self.conv1(x)))


class TokenReassembly(nn.Module):
    """Maps (B, N, token_width) tokens to a (B, channels, H, W) feature map.

    Each token becomes `scale` by `scale` pixels. Each pixel also receives an embedding of its
    latitude and of its row's mean, since a floor or a ceiling has a constant depth along a row.
    """

    def __init__(self, token_width: int, channels: int, bands: Bands, scale: int) -> None:
        super().__init__()
        self.bands = bands
        self.patch_shape = (scale, scale, channels)
        self.project = nn.Linear(token_width, channels * scale**2)
        self.latitude_embed = nn.Parameter(torch.zeros(count_rows(bands) * scale, 1, channels))
        self.row_proj = nn.Linear(channels, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        band_tokens = self.project(tokens).split(list_token_counts(self.bands), 1)
        band_shapes = list_band_shapes(self.bands)
        strips = []
        for projected, shape, (_, factor) in zip(band_tokens, band_shapes, self.bands, strict=True):
            patches = projected.reshape(-1, *shape, *self.patch_shape)
            patches = patches.transpose(2, 3)  # (B, rows, scale, columns, scale, C)
            strip = patches.flatten(3, 4).flatten(1, 2)  # (B, rows * scale, columns * scale, C)
            strips.append(upsample_width(strip, factor))
        x = torch.cat(strips, 1)  # (B, H, W, C)
        row_features = self.row_proj(x.mean(2, keepdim=True)) + self.latitude_embed.to(x.dtype)
        return (x + row_features).permute(0, 3, 1, 2)


class OutputHeads(nn.Module):
    """Converts (B, HEAD_CHANNELS, H, W) raw values to a `ModelOutput`. It has no parameters.

    The raw normals are in a frame that rotates with longitude, so that they are invariant to yaw.
    Depth includes a weighted term for a horizontal plane, which convolutions approximate poorly.
    """

    plane_log_depth: Tensor
    cos: Tensor
    sin: Tensor
    local_rays: Tensor

    def __init__(self, height: int) -> None:
        super().__init__()
        latitudes = compute_latitudes(height)
        longitudes = compute_longitudes(2 * height)
        plane_sine = np.abs(np.sin(latitudes)).clip(MIN_PLANE_SINE)
        tables = {
            "plane_log_depth": -np.log(plane_sine)[:, None],  # (H, 1)
            "cos": np.cos(longitudes),
            "sin": np.sin(longitudes),
            "local_rays": angles_to_rays(latitudes, np.zeros(1)).T[..., None],  # (3, H, 1)
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32), persistent=False)

    def forward(self, raw: Tensor) -> ModelOutput:
        raw_normals, scalars = raw.float().contiguous().split([3, HEAD_CHANNELS - 3], 1)
        raw_log_depth, plane_weight, sky, confidence = scalars.unbind(1)
        biased_normals = raw_normals - NORMAL_RAY_BIAS * self.local_rays
        outward, left, up = orient_towards_camera(biased_normals, self.local_rays).unbind(1)
        x = outward * self.cos + left * self.sin
        y = left * self.cos - outward * self.sin
        plane_term = PLANE_GAIN * plane_weight * self.plane_log_depth
        return ModelOutput(
            log_depth=LOG_DEPTH_BIAS + raw_log_depth + plane_term,
            normals=torch.stack([x, y, up], 1),
            sky=SKY_GAIN * sky,
            confidence=confidence,
        )


class Decoder(nn.Module):
    """A U-Net on the surface, whose skip connections are fused with the image encoder's tokens.

    Levels are indexed from the coarsest. The finest has half the image's height: the input passes
    through `space_to_depth`, and the output through `depth_to_space`.
    """

    def __init__(self, config: SphereFusionConfig) -> None:
        super().__init__()
        surface = SURFACES[config.surface]
        channels = config.decoder_channels
        levels = range(FUSED_LEVEL_COUNT + 1)
        fused_levels = range(FUSED_LEVEL_COUNT)
        heights = [config.height // TOKEN_STRIDE * 2**level for level in levels]
        input_channels = [*channels[1:], SPACE_TO_DEPTH_FACTOR * 3]

        self.surface = surface
        self.sample_image = surface.create_image_to_surface(config.height)
        self.encode = nn.ModuleList(
            map(surface.create_conv, input_channels, channels, heights, strict=True)
        )
        self.reassemble = nn.ModuleList(
            TokenReassembly(config.token_width, channels[level], config.token_bands, scale=2**level)
            for level in fused_levels
        )
        self.sample_features = nn.ModuleList(
            surface.create_image_to_surface(heights[level]) for level in fused_levels
        )
        self.fuse = nn.ModuleList(GateFuse(surface, channels[level]) for level in fused_levels)
        self.refine = nn.ModuleList(
            ResidualBlock(surface, channels[level], heights[level]) for level in levels
        )
        self.reduce = nn.ModuleList(
            surface.create_pointwise(coarse, fine) for coarse, fine in pairwise(channels)
        )
        self.upsample = nn.ModuleList(surface.create_upsample(height) for height in heights[1:])
        self.head = surface.create_pointwise(channels[-1], SPACE_TO_DEPTH_FACTOR * HEAD_CHANNELS)
        self.to_image = surface.create_surface_to_image(config.height)
        self.output_heads = OutputHeads(config.height)

    def forward(self, image: Tensor, tokens: Tensor) -> ModelOutput:
        skips = self._encode_image(image)
        for level, fuse in enumerate(self.fuse):
            feature_map = self.reassemble[level](tokens)
            skips[level] = fuse(skips[level], self.sample_features[level](feature_map))
        x = self.refine[0](skips[0])
        for level, finer_skip in enumerate(skips[1:]):
            upsampled = self.upsample[level](self.reduce[level](x))
            x = self.refine[level + 1](upsampled + finer_skip)
        raw = self.surface.depth_to_space(self.head(x))
        return self.output_heads(self.to_image(raw))

    def _encode_image(self, image: Tensor) -> list[Tensor]:
        """Return the features of each level, from the coarsest."""
        x = self.surface.space_to_depth(self.sample_image(center_image(image)))
        features: list[Tensor] = []
        for conv in reversed(self.encode):
            if features:
                x = self.surface.max_pool(x)
            x = F.relu(conv(x))
            features.insert(0, x)
        return features


class SphereFusion(nn.Module):
    """Maps (B, 3, height, 2 * height) sRGB from 0 to 1 to a `ModelOutput` of the same size."""

    def __init__(self, config: SphereFusionConfig) -> None:
        super().__init__()
        self.config = config
        bands = config.token_bands
        self.encoder = Dinov2(
            config.encoder_width, config.feature_layers, bands, lora_rank=config.lora_rank
        )
        self.decoder = Decoder(config)
        self.gravity = GravityHead(config.token_width, bands) if config.gravity else None
        self.output_names = {"log_depth", "normals", "sky", "confidence"}
        if config.gravity:
            self.output_names.add("up")

    def forward(self, image: Tensor) -> ModelOutput:
        return self.decode(image, self.encoder(image))

    def decode(self, image: Tensor, tokens: Tensor) -> ModelOutput:
        """Run everything after the image encoder, whose output for `image` is `tokens`."""
        output = self.decoder(image, tokens)
        if self.gravity is None:
            return output
        return output._replace(up_votes=self.gravity(tokens))

    def load_pretrained(self, pretrained: dict[str, Tensor]) -> None:
        """Initialize the image encoder; see `Dinov2.load_pretrained`."""
        self.encoder.load_pretrained(pretrained)

    def merge_lora(self) -> None:
        """Add the LoRA adapters to the encoder's matrices, and set `config.lora_rank` to 0."""
        merge_lora_layers(self)
        self.config = replace(self.config, lora_rank=0)

    export_spec = ExportSpec(
        quantization="dynamic",
        # Quantizing the first two changes depth as much as quantizing all the other layers.
        sensitive_layers=("encoder.patch_embed", "encoder.blocks.0", "gravity"),
        prepare=merge_lora,
    )
