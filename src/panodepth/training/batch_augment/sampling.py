"""Random parameters for each sample of a batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

type Shape = tuple[int, ...]

SCALAR: Shape = (1, 1, 1)


class ParameterSampler:
    """Draws CPU tensors of shape (len(rows), *shape).

    Samples with equal entries in `rows` get equal values. Each device draws the values of all
    `device_count` devices and keeps those of its `rank`, so that a sample's augmentation does not
    depend on how the batch is divided.
    """

    def __init__(
        self, rng: np.random.Generator, rows: Sequence[int], rank: int = 0, device_count: int = 1
    ) -> None:
        self.rng = rng
        self._global_rows = np.array(rows) * device_count + rank
        self._global_count = (max(rows) + 1) * device_count

    def sample_uniform(self, low: float, high: float, shape: Shape = SCALAR) -> Tensor:
        return self._select(self.rng.uniform(low, high, (self._global_count, *shape))).float()

    def sample_normal(self, sigma: float, shape: Shape = SCALAR) -> Tensor:
        return self._select(self.rng.normal(0, sigma, (self._global_count, *shape))).float()

    def sample_bool(self, probability: float | Tensor, shape: Shape = SCALAR) -> Tensor:
        return self.sample_uniform(0, 1, shape) < probability

    def sample_integer(self, limit: int, shape: Shape = SCALAR) -> Tensor:
        """Integers from 0 to `limit` - 1."""
        return self._select(self.rng.integers(limit, size=(self._global_count, *shape)))

    def choose_option(self, options: Sequence[Tensor], probabilities: Sequence[float]) -> Tensor:
        """Take each sample's row from one of `options`, which have equal shapes."""
        choices = self._select(self.rng.choice(len(options), self._global_count, p=probabilities))
        return torch.stack(list(options))[choices, torch.arange(len(choices))]

    def _select(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values[self._global_rows])
