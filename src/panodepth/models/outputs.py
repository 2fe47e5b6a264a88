"""The output type of every network, and the constraints on its normals."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

MIN_FACING_COSINE = 0.04  # between a normal and the direction to the camera
SQUARED_NORM_EPSILON = 1e-12
LOG_DEPTH_BIAS = 0.6  # a head whose output is zero predicts 1.8 m. Trained weights depend on it


class ModelOutput(NamedTuple):
    """A field is None if the network has no such head."""

    log_depth: Tensor  # (B, H, W) natural logarithm of the depth in meters
    normals: Tensor | None = None  # (B, 3, H, W) unit vectors
    sky: Tensor | None = None  # (B, H, W) positive on sky
    confidence: Tensor | None = None  # (B, H, W) logits
    up_votes: Tensor | None = None  # (B, N, 3) their mean points up, in the camera frame


def orient_towards_camera(vectors: Tensor, rays: Tensor) -> Tensor:
    """Normalize (B, 3, H, W) `vectors`, and remove any component along the (3, H, W) `rays`.

    Only vectors that face away from the camera, or nearly so, change direction.
    """
    vectors = normalize_channels(vectors)
    ray_cosine = (vectors * rays).sum(1, keepdim=True)
    excess = F.relu(ray_cosine + MIN_FACING_COSINE)
    return normalize_channels(vectors - excess * rays)


def normalize_channels(vectors: Tensor) -> Tensor:
    """Scale (B, C, ...) `vectors` to unit length along the channel axis."""
    squared_norm = (vectors * vectors).sum(1, keepdim=True)
    return vectors * torch.rsqrt(squared_norm + SQUARED_NORM_EPSILON)
