"""The DINOv2 image encoder, for a fixed input size.

It is implemented here so that the names in model files do not depend on another library, and so
that attention exports as one fused operator.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .bands import Bands, count_rows, grid_to_tokens, list_token_counts
from .lora import make_linear
from .normalization import ImageNetNormalization

PATCH_SIZE = 14  # pixels
HEAD_WIDTH = 64  # channels
MLP_RATIO = 4
LAYER_NORM_EPSILON = 1e-6
EMBEDDING_INIT_STD = 0.02
# The layers of a block, by their names here and in the `transformers` library.
PRETRAINED_LAYER_NAMES = {
    "norm1": "norm1",
    "query": "attention.attention.query",
    "key": "attention.attention.key",
    "value": "attention.attention.value",
    "proj": "attention.output.dense",
    "norm2": "norm2",
    "fc1": "mlp.fc1",
    "fc2": "mlp.fc2",
}


def compute_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Apply multi-head attention to (B, N, C) tokens."""
    head_count = query.shape[-1] // HEAD_WIDTH
    if torch.onnx.is_in_onnx_export():
        return torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            (query, key, value),
            {"num_heads": head_count},
            dtype=query.dtype,
            shape=query.shape,
            version=1,
        )
    query, key, value = (
        x.unflatten(-1, (head_count, HEAD_WIDTH)).transpose(1, 2) for x in (query, key, value)
    )  # (B, heads, N, HEAD_WIDTH)
    if query.is_cpu:  # where matrix products are up to three times as fast as the fused kernel
        scores = (query * HEAD_WIDTH**-0.5) @ key.transpose(2, 3)
        attended = scores.softmax(-1) @ value
    else:
        attended = F.scaled_dot_product_attention(query, key, value)
    return attended.transpose(1, 2).flatten(2)


class TransformerBlock(nn.Module):
    """A pre-norm transformer block. Its layer scales are buffers, so training leaves them fixed."""

    layer_scale1: Tensor
    layer_scale2: Tensor

    def __init__(self, width: int, lora_rank: int = 0) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(width, LAYER_NORM_EPSILON)
        self.norm2 = nn.LayerNorm(width, LAYER_NORM_EPSILON)
        self.query = make_linear(width, width, lora_rank)
        self.key = make_linear(width, width, lora_rank)
        self.value = make_linear(width, width, lora_rank)
        self.proj = make_linear(width, width, lora_rank)
        self.fc1 = make_linear(width, MLP_RATIO * width, lora_rank)
        self.fc2 = make_linear(MLP_RATIO * width, width, lora_rank)
        self.register_buffer("layer_scale1", torch.ones(width))
        self.register_buffer("layer_scale2", torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm1(x)
        attended = compute_attention(self.query(normed), self.key(normed), self.value(normed))
        residual = self.proj(attended)
        x = x + residual * self.layer_scale1.to(residual.dtype)
        hidden = F.gelu(self.fc1(self.norm2(x)))
        residual = self.fc2(hidden)
        return x + residual * self.layer_scale2.to(residual.dtype)


class Dinov2(nn.Module):
    """Maps (B, 3, H, W) images from 0 to 1 to (B, N, len(feature_layers) * width) patch features.

    Args:
        width: The embedding dimension.
        feature_layers: The blocks, counted from 1, whose normalized outputs are concatenated.
        bands: The layout of the N tokens. The image is resized to fit it.
        lora_rank: The rank of the blocks' LoRA adapters, or 0 for none.
    """

    def __init__(
        self, width: int, feature_layers: tuple[int, ...], bands: Bands, lora_rank: int = 0
    ) -> None:
        super().__init__()
        self.feature_layers = feature_layers
        self.bands = bands
        self.row_count = count_rows(bands)
        token_count = sum(list_token_counts(bands))
        self.normalize = ImageNetNormalization()
        self.patch_embed = nn.Linear(3 * PATCH_SIZE**2, width)
        self.cls_token = nn.Parameter(torch.randn(1, 1, width) * EMBEDDING_INIT_STD)
        self.pos_embed = nn.Parameter(torch.randn(1, token_count, width) * EMBEDDING_INIT_STD)
        self.blocks = nn.ModuleList(
            TransformerBlock(width, lora_rank) for _ in range(max(feature_layers))
        )

    def forward(self, image: Tensor) -> Tensor:
        height = self.row_count * PATCH_SIZE
        image = F.interpolate(image, (height, 2 * height), mode="bilinear")
        patches = _extract_patches(self.normalize(image), self.bands)
        x = self.patch_embed(patches) + self.pos_embed
        x = torch.cat([self.cls_token.expand(len(x), -1, -1), x], 1)
        features = []
        for layer_number, block in enumerate(self.blocks, start=1):
            x = block(x)
            if layer_number in self.feature_layers:
                features.append(F.layer_norm(x, x.shape[-1:]))
        return torch.cat(features, -1)[:, 1:]  # without the class token

    def load_pretrained(self, pretrained: dict[str, Tensor]) -> None:
        """Load a state dict in the layout of `facebook/dinov2-small`. LoRA adapters are kept."""
        pos_embed = pretrained["embeddings.position_embeddings"]  # the class token's is first
        patch_layer = "embeddings.patch_embeddings.projection"
        state = {
            "patch_embed.weight": pretrained[f"{patch_layer}.weight"].flatten(1),
            "patch_embed.bias": pretrained[f"{patch_layer}.bias"],
            "cls_token": pretrained["embeddings.cls_token"] + pos_embed[:, :1],
            "pos_embed": self._resample_pos_embed(pos_embed[:, 1:]),
        }
        for index in range(len(self.blocks)):
            block = f"blocks.{index}"
            source = f"encoder.layer.{index}"
            for layer, source_layer in PRETRAINED_LAYER_NAMES.items():
                for suffix in "weight", "bias":
                    source_name = f"{source}.{source_layer}.{suffix}"
                    state[f"{block}.{layer}.{suffix}"] = pretrained[source_name]
            for layer in "layer_scale1", "layer_scale2":
                state[f"{block}.{layer}"] = pretrained[f"{source}.{layer}.lambda1"]
        adapters = {name: value for name, value in self.state_dict().items() if ".lora_" in name}
        self.load_state_dict(state | adapters)

    def _resample_pos_embed(self, pos_embed: Tensor) -> Tensor:
        """Resample the (1, side * side, C) embedding of a square image to the bands' (1, N, C)."""
        side = math.isqrt(pos_embed.shape[1])
        square = pos_embed.unflatten(1, (side, side)).permute(0, 3, 1, 2)  # (1, C, side, side)
        resized = F.interpolate(square, (self.row_count, 2 * self.row_count), mode="bicubic")
        grid = resized[0].permute(1, 2, 0)  # (rows, columns, C)
        return grid_to_tokens(grid, self.bands)[None]


def _extract_patches(image: Tensor, bands: Bands) -> Tensor:
    """Split (B, 3, H, W) into (B, N, 3 * PATCH_SIZE**2), after downsampling each band's width."""
    strips = image.split([row_count * PATCH_SIZE for row_count, _ in bands], 2)
    patches = []
    for strip, (row_count, factor) in zip(strips, bands, strict=True):
        if factor > 1:
            strip = F.avg_pool2d(strip, (1, factor))
        column_count = strip.shape[3] // PATCH_SIZE
        grid = strip.reshape(-1, 3, row_count, PATCH_SIZE, column_count, PATCH_SIZE)
        grid = grid.permute(0, 2, 4, 1, 3, 5)  # (B, rows, columns, 3, PATCH_SIZE, PATCH_SIZE)
        patches.append(grid.flatten(3).flatten(1, 2))
    return torch.cat(patches, 1)
