"""The tensors that pass from the data loader, through augmentation, to the losses."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor


class LoadedBatch(NamedTuple):
    """Stacked `datasets.Sample`s, in their compact layout."""

    sample_index: Tensor  # (B,)
    rgb: Tensor  # (B, H, W, 3) uint8
    depth: Tensor  # (B, H, W)
    normals: Tensor  # (B, H, W, 3)
    up: Tensor  # (B, 3)


class Batch(NamedTuple):
    """Network inputs and their targets."""

    image: Tensor  # (B, 3, H, W) sRGB from 0 to 1
    depth: Tensor  # (B, H, W) meters; inf is sky, and NaN is unknown or masked
    normals: Tensor  # (B, 3, H, W) unit vectors; NaN is unknown
    up: Tensor  # (B, 3) unit vectors in the camera frame
    loss_weight: Tensor  # (B,) of the per-pixel losses

    @classmethod
    def from_loaded(cls, loaded: LoadedBatch) -> Batch:
        return cls(
            image=loaded.rgb.permute(0, 3, 1, 2) / 255,
            depth=loaded.depth,
            normals=loaded.normals.permute(0, 3, 1, 2),
            up=loaded.up,
            loss_weight=loaded.up.new_ones(len(loaded.up)),
        )


class TwinPairs(NamedTuple):
    """Marks the last T samples of a batch as twins: second views of earlier samples."""

    source_rows: Tensor  # (T,) the batch row of each twin's first view
    source_columns: Tensor  # (T, W) for each column of a twin, that column in its first view


class TrainingBatch(NamedTuple):
    """The input of one training step."""

    samples: Batch
    twins: TwinPairs | None = None
    tokens: Tensor | None = None  # (B, N, C) cached output of a frozen encoder


def concatenate_batches[T: (LoadedBatch, Batch)](batches: Sequence[T]) -> T:
    fields = zip(*batches, strict=True)
    return type(batches[0])(*(torch.cat(tensors) for tensors in fields))


def select_rows[T: (LoadedBatch, Batch)](batch: T, rows: slice | Tensor) -> T:
    return type(batch)(*(tensor[rows] for tensor in batch))


def move_to_device[T: tuple[Tensor, ...]](tensors: T, device: torch.device) -> T:
    """Copy each field of the named tuple `tensors` to `device`."""
    return type(tensors)(*(tensor.to(device, non_blocking=True) for tensor in tensors))
