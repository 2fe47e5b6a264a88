"""The published SphereFusion's inference time, with and without its adjacency cache."""

import statistics
import time
from collections.abc import Iterator

import numpy as np
import torch

from ..evaluation.metrics import Metrics
from ..models.registry import build
from ..models.torch_backend import TorchBackend

NETWORKS_BY_LABEL = {"Cache on": "spherefusion", "Cache off": "spherefusion-uncached"}
METRIC_KEYS = ("seconds", "largest_gap")
PUBLISHED_SIZE = {"height": 512, "width": 64}
TIMED_RUN_COUNT = 3


def benchmark_adjacency_cache(
    *, height: int, width: int, seed_count: int
) -> Iterator[tuple[str, Metrics]]:
    """Yield each network's label and metrics, for each seed. Both get the same random weights.

    `seconds` is the median time for one image in PyTorch. `largest_gap` is the largest absolute
    difference in log depth from the network with the cache.
    """
    for seed in range(seed_count):
        rgb = np.random.default_rng(seed).integers(256, size=(height, 2 * height, 3), dtype="u1")
        reference_log_depth = None
        for label, network_name in NETWORKS_BY_LABEL.items():
            torch.manual_seed(seed)
            backend = TorchBackend(build(network_name, height=height, width=width))
            log_depth = backend.run(rgb).log_depth  # also the warm-up run
            if reference_log_depth is None:
                reference_log_depth = log_depth
            max_difference = float(np.abs(log_depth - reference_log_depth).max())
            seconds = _measure_median_seconds(backend, rgb)
            yield label, {"seconds": seconds, "largest_gap": max_difference}


def _measure_median_seconds(backend: TorchBackend, rgb: np.ndarray) -> float:
    durations = []
    for _ in range(TIMED_RUN_COUNT):
        start_time = time.perf_counter()
        backend.run(rgb)
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)
