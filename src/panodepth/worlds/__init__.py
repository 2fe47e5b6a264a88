"""Synthetic training data: procedural scenes, and the path tracer that renders them."""

from .assets.sources import AssetSources
from .config import PRESETS, RenderConfig
from .generate import render_dataset

__all__ = ["PRESETS", "AssetSources", "RenderConfig", "render_dataset"]
