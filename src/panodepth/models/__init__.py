"""The networks, in PyTorch."""

from .registry import build

__all__ = ["build"]
