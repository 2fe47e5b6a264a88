"""Resampling by a constant sparse matrix."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F


class TransposedTable(NamedTuple):
    """For each input row, the output rows that read it, in compressed sparse row format."""

    indices: Tensor
    offsets: Tensor
    weights: Tensor


class SparseResample(nn.Module):
    """Maps (F, B, C) to (G, B, C). Each output row is a weighted sum of K input rows.

    Args:
        indices: (G, K) input rows.
        weights: (G, K) weights of those rows.
    """

    indices: Tensor
    weights: Tensor

    def __init__(self, indices: np.ndarray, weights: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("indices", torch.tensor(indices).int(), persistent=False)
        self.register_buffer("weights", torch.tensor(weights).float(), persistent=False)
        self._transposed_table: TransposedTable | None = None

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(1)
        if torch.compiler.is_compiling():  # or exporting
            terms = [
                rows.index_select(0, indices) * weights[:, None].to(x.dtype)
                for indices, weights in zip(self.indices.T, self.weights.T, strict=True)
            ]
            resampled = sum(terms[1:], terms[0])
        else:
            resampled = _SparseMatmul.apply(rows.contiguous(), self)
        return resampled.unflatten(1, x.shape[1:])

    def get_transposed_table(self, input_row_count: int) -> TransposedTable:
        """Return the transposed matrix, which is computed once per device."""
        table = self._transposed_table
        if table is None or table.indices.device != self.indices.device:
            input_rows, order = self.indices.flatten().sort(stable=True)
            offsets = torch.searchsorted(input_rows, torch.arange(input_row_count).to(input_rows))
            output_rows = order // self.indices.shape[1]
            table = TransposedTable(output_rows.int(), offsets.int(), self.weights.flatten()[order])
            self._transposed_table = table
        return table


class _SparseMatmul(torch.autograd.Function):
    """Its backward pass gathers by the transposed table. Autograd's would scatter, more slowly."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: SparseResample) -> Tensor:
        ctx.layer = layer
        ctx.input_row_count = len(rows)
        weights = layer.weights.to(rows.dtype)
        return F.embedding_bag(layer.indices, rows.detach(), mode="sum", per_sample_weights=weights)

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, None]:
        table = ctx.layer.get_transposed_table(ctx.input_row_count)
        grad_input = F.embedding_bag(
            table.indices,
            grad_output.contiguous(),
            table.offsets,
            mode="sum",
            per_sample_weights=table.weights.to(grad_output.dtype),
        )
        return grad_input, None
