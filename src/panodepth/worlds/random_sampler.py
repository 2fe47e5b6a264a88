"""Scalar random draws. Each method consumes exactly one number from the generator."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass
class RandomSampler:
    rng: np.random.Generator

    def sample_uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def sample_log_uniform(self, low: float, high: float) -> float:
        """Return a value whose logarithm is uniform. Both bounds must be positive."""
        return low * (high / low) ** self.rng.random()

    def sample_integer(self, low: int, high: int) -> int:
        """Both bounds are inclusive."""
        return math.floor(self.sample_uniform(low, high + 1))

    def sample_bool(self, probability: float) -> bool:
        return self.rng.random() < probability

    def sample_angle(self) -> float:
        """Return radians from 0 to 2π."""
        return self.sample_uniform(0, 2 * math.pi)

    def choose_item[Item](self, items: Sequence[Item]) -> Item:
        return items[self.sample_integer(0, len(items) - 1)]

    def choose_weighted_item[Item](self, weights: Mapping[Item, float]) -> Item:
        """Return a key of `weights`, with a probability proportional to its value."""
        cumulative_weights = np.cumsum(list(weights.values()))
        threshold = self.sample_uniform(0, cumulative_weights[-1])
        return list(weights)[int(cumulative_weights.searchsorted(threshold))]
