"""The published SphereFusion's image encoder: ResNet-50 with a feature pyramid."""

from itertools import pairwise

from torch import Tensor, nn

from ..errors import InputError
from .equirectangular import CircularConv2d, CircularUpsample
from .normalization import ImageNetNormalization

STAGE_BLOCK_COUNTS = (3, 4, 6, 3)
STAGE_WIDTH_FACTORS = (4, 8, 16, 32)  # of the stem's channel count


class ResNetPyramid(nn.Module):
    """Maps (B, 3, H, W) images from 0 to 1 to five feature maps, at strides 2 to 32.

    Args:
        stem_channels: The channel count of ResNet's first layer, which is 64 in ResNet-50.
        channels: The channel count of each feature map.
    """

    def __init__(self, stem_channels: int, channels: list[int]) -> None:
        from transformers import ResNetConfig, ResNetModel  # takes seconds, and only this needs it

        super().__init__()
        stage_channels = [factor * stem_channels for factor in STAGE_WIDTH_FACTORS]
        self.normalize = ImageNetNormalization()
        self.resnet = ResNetModel(
            ResNetConfig(
                embedding_size=stem_channels,
                hidden_sizes=stage_channels,
                depths=list(STAGE_BLOCK_COUNTS),
            )
        )
        backbone_channels = [stem_channels, *stage_channels]
        self.lateral = nn.ModuleList(
            nn.Conv2d(in_channels, out_channels, kernel_size=1)
            for in_channels, out_channels in zip(backbone_channels, channels, strict=True)
        )
        self.reduce = nn.ModuleList(
            nn.Conv2d(coarse, fine, kernel_size=1) for fine, coarse in pairwise(channels)
        )
        self.smooth = nn.ModuleList(
            nn.Sequential(CircularConv2d(count, count), nn.BatchNorm2d(count), nn.ReLU())
            for count in channels
        )
        self.upsample = CircularUpsample()

    def forward(self, image: Tensor) -> list[Tensor]:
        backbone_features = self._run_backbone(image)
        pyramid: list[Tensor] = []
        for level in reversed(range(len(backbone_features))):
            x = self.lateral[level](backbone_features[level])
            if pyramid:
                coarser = self.reduce[level](pyramid[0])
                x = x + self.upsample(coarser)
            pyramid.insert(0, self.smooth[level](x))
        return pyramid

    def load_pretrained(self, pretrained: dict[str, Tensor]) -> None:
        """Load a state dict in the layout of `microsoft/resnet-50`.

        Raises:
            InputError: If its keys or shapes are those of another network.
        """
        try:
            state = {name: pretrained[f"resnet.{name}"] for name in self.resnet.state_dict()}
            self.resnet.load_state_dict(state)
        except (KeyError, RuntimeError) as error:
            width = self.resnet.config.embedding_size
            raise InputError(
                f"the pretrained weights are not a ResNet-50 of width {width}"
            ) from error

    def _run_backbone(self, image: Tensor) -> list[Tensor]:
        """Return the outputs of the stem's convolution and of each stage."""
        x = self.resnet.embedder.embedder(self.normalize(image))
        features = [x]
        x = self.resnet.embedder.pooler(x)
        for stage in self.resnet.encoder.stages:
            x = stage(x)
            features.append(x)
        return features
