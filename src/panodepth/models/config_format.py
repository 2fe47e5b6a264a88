"""A network's configuration as checkpoints and model files store it.

The keys are part of both formats; the field names are not. The default network is recognized by
the absence of `architecture`.
"""

from typing import Any

from ..errors import ParameterError
from .published import PublishedSphereFusionConfig
from .registry import AnyConfig
from .spherefusion import SphereFusionConfig
from .ubotnet import UBotNetConfig


def serialize_config(config: AnyConfig) -> dict[str, Any]:
    """Return `config` as JSON-compatible values."""
    match config:
        case SphereFusionConfig():
            return {
                "surface": config.surface,
                "height": config.height,
                "encoder_width": config.encoder_width,
                "taps": config.feature_layers,
                "widths": config.decoder_channels,
                "bands": config.bands,
                "gravity": config.gravity,
                "lora_rank": config.lora_rank,
            }
        case PublishedSphereFusionConfig():
            return {
                "architecture": "spherefusion",
                "height": config.height,
                "width": config.width,
                "encoders": config.encoders,
                "fusion": config.fusion,
                "cache": config.cache,
            }
        case UBotNetConfig():
            return {
                "architecture": "ubotnet",
                "height": config.height,
                "width": config.width,
                "blocks": config.blocks,
                "separable": config.separable,
            }


def parse_config(stored: dict[str, Any]) -> AnyConfig:
    """Invert `serialize_config`. `stored` may have lists for tuples, and be of format version 1."""
    match stored.get("architecture"):
        case None:
            bands = stored.get("bands")
            return SphereFusionConfig(
                surface=stored["surface"],
                height=stored["height"],
                encoder_width=stored["encoder_width"],
                feature_layers=tuple(stored["taps"]),
                decoder_channels=tuple(stored["widths"]),
                bands=tuple(tuple(band) for band in bands) if bands else None,
                gravity=stored.get("gravity", False),
                lora_rank=stored.get("lora_rank", 0),
            )
        case "spherefusion":
            return PublishedSphereFusionConfig(
                height=stored["height"],
                width=stored["width"],
                encoders=stored["encoders"],
                fusion=stored["fusion"],
                cache=stored["cache"],
            )
        case "ubotnet":
            return UBotNetConfig(
                height=stored["height"],
                width=stored["width"],
                blocks=stored["blocks"],
                separable=stored["separable"],
            )
        case architecture:
            raise ParameterError("architecture", architecture, expected="spherefusion or ubotnet")
