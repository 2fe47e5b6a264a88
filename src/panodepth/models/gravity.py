"""The head that estimates the up vector from the image encoder's tokens."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..sphere.rays import compute_latitudes, compute_longitudes
from .bands import Bands, count_rows

HIDDEN_WIDTH = 96
OUTPUT_INIT_SCALE = 0.1
MIN_TOTAL_VOTE_LENGTH = 1e-6  # avoids a division by zero


class GravityHead(nn.Module):
    """Maps (B, N, C) tokens to (B, N, 3) votes for the up vector, in the camera frame.

    Each token votes in a frame that rotates with its longitude, so that equal content gives equal
    votes at any yaw. Votes are weighted by their token's solid angle.
    """

    cos: Tensor
    sin: Tensor
    area: Tensor

    def __init__(self, token_width: int, bands: Bands) -> None:
        super().__init__()
        self.hidden = nn.Linear(token_width, HIDDEN_WIDTH)
        self.output = nn.Linear(HIDDEN_WIDTH, 3)
        with torch.no_grad():  # an untrained head predicts the z axis
            self.output.weight.mul_(OUTPUT_INIT_SCALE)
            self.output.bias.copy_(torch.tensor([0.0, 0.0, 1.0]))
        longitude, area = _locate_tokens(bands)
        tables = {"cos": np.cos(longitude), "sin": np.sin(longitude), "area": area}
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32), persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        outward, left, up = self.output(F.gelu(self.hidden(tokens))).unbind(-1)
        x = outward * self.cos + left * self.sin
        y = left * self.cos - outward * self.sin
        return torch.stack([x, y, up], -1) * self.area[:, None]


def votes_to_up(votes: Tensor) -> Tensor:
    """Reduce (..., N, 3) `votes` to (..., 3). The length is 1 if all are parallel, or else less."""
    total_length = torch.linalg.vector_norm(votes, dim=-1, keepdim=True).sum(-2)
    return votes.sum(-2) / total_length.clamp(min=MIN_TOTAL_VOTE_LENGTH)


def _locate_tokens(bands: Bands) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's longitude, and its solid angle relative to a token at the equator."""
    row_count = count_rows(bands)
    row_factors = [factor for band_row_count, factor in bands for _ in range(band_row_count)]
    token_longitudes = []
    token_areas = []
    for latitude, factor in zip(compute_latitudes(row_count), row_factors, strict=True):
        column_count = 2 * row_count // factor
        token_longitudes.append(compute_longitudes(column_count))
        token_areas.append(np.full(column_count, np.cos(latitude) * factor))
    return np.concatenate(token_longitudes), np.concatenate(token_areas)
