"""The architectures, by name and by configuration."""

from dataclasses import replace
from typing import Any

from ..errors import ParameterError
from .published import PublishedSphereFusion, PublishedSphereFusionConfig
from .spherefusion import SphereFusion, SphereFusionConfig
from .ubotnet import UBotNet, UBotNetConfig

AnyConfig = SphereFusionConfig | PublishedSphereFusionConfig | UBotNetConfig
AnyNetwork = SphereFusion | PublishedSphereFusion | UBotNet

SMALL_CONFIG = SphereFusionConfig(
    bands=((2, 4), (2, 2), (8, 1), (2, 2), (2, 4)),  # 352 tokens
    gravity=True,
)
LARGE_CONFIG = SphereFusionConfig(
    height=384,
    encoder_width=1024,
    feature_layers=(6, 12, 18, 24),
    decoder_channels=(192, 128, 64, 48),
    bands=((3, 4), (3, 2), (12, 1), (3, 2), (3, 4)),  # 792 tokens
    gravity=True,
    lora_rank=32,
)
CONFIGS: dict[str, AnyConfig] = {
    "panodepth-small": SMALL_CONFIG,
    "panodepth-large": LARGE_CONFIG,
    "spherefusion": PublishedSphereFusionConfig(),
    "spherefusion-image": PublishedSphereFusionConfig(encoders="image"),
    "spherefusion-mesh": PublishedSphereFusionConfig(encoders="mesh"),
    "spherefusion-bifuse": PublishedSphereFusionConfig(fusion="bifuse"),
    "spherefusion-unifuse": PublishedSphereFusionConfig(fusion="unifuse"),
    "spherefusion-uncached": PublishedSphereFusionConfig(cache=False),
    "ubotnet": UBotNetConfig(),
    "ubotnet-lite": UBotNetConfig(blocks=5, separable=True),
    "unet128": UBotNetConfig(blocks=0),
}


def build(name: str, **changes: Any) -> AnyNetwork:
    """Create a network with random weights.

    Args:
        name: A key of `CONFIGS`.
        **changes: Fields of its configuration to override, such as `height=1024`.

    Raises:
        ParameterError: If `name` is unknown, or the architecture does not support a value.
    """
    if name not in CONFIGS:
        raise ParameterError("name", name, expected=f"one of {', '.join(CONFIGS)}")
    return create_model(replace(CONFIGS[name], **changes))


def create_model(config: AnyConfig) -> AnyNetwork:
    """Create the network of `config`, with random weights."""
    match config:
        case PublishedSphereFusionConfig():
            return PublishedSphereFusion(config)
        case UBotNetConfig():
            return UBotNet(config)
        case SphereFusionConfig():
            return SphereFusion(config)
