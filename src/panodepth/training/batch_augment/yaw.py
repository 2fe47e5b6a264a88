"""Flips and yaws by whole columns, under which the targets stay exact."""

import numpy as np
import torch
from torch import Tensor

from ...datasets.augment import sample_yaw_mapping
from ..batch import Batch
from .operations import apply_matrix


def flip_and_yaw_batch(batch: Batch, rng: np.random.Generator) -> tuple[Batch, Tensor]:
    """Return a random view of each sample, and the (B, W) source column of each output column."""
    count, _, width = batch.depth.shape
    mappings = [sample_yaw_mapping(width, rng) for _ in range(count)]
    device = batch.depth.device
    columns = torch.from_numpy(np.stack([mapping.columns for mapping in mappings])).to(device)
    matrices = torch.from_numpy(np.stack([mapping.matrix for mapping in mappings])).to(device)
    views = Batch(
        image=gather_columns(batch.image, columns),
        depth=gather_columns(batch.depth, columns),
        normals=apply_matrix(matrices, gather_columns(batch.normals, columns)),
        up=apply_matrix(matrices, batch.up[..., None, None]).flatten(1),
        loss_weight=batch.loss_weight,
    )
    return views, columns


def gather_columns(maps: Tensor, columns: Tensor) -> Tensor:
    """Reorder (B, ..., W) `maps` by (B, W) `columns`."""
    broadcast_shape = (len(columns), *[1] * (maps.ndim - 2), -1)
    return maps.gather(-1, columns.view(broadcast_shape).expand_as(maps))
