"""The interface between a network and the code that uses its predictions."""

from typing import NamedTuple, Protocol

import numpy as np

OUTPUT_NAMES = ("log_depth", "normals", "sky", "confidence", "up")  # as model files store them


class NetworkOutput(NamedTuple):
    """A prediction at the network's resolution. A field is None if the network has no such head."""

    log_depth: np.ndarray  # (H, W) natural logarithm of the depth in meters
    normals: np.ndarray | None = None  # (H, W, 3) unit vectors
    sky: np.ndarray | None = None  # (H, W) logits, positive on sky
    confidence: np.ndarray | None = None  # (H, W) from 0 to 1
    # (3,) the up vector in the input's frame. Its length is a confidence from 0 to 1.
    # Self-training uses it; `predict` does not.
    up: np.ndarray | None = None


class InferenceBackend(Protocol):
    """A loaded network.

    Attributes:
        height: The input's and the output's row count.
        missing_outputs: The fields of `NetworkOutput` that are always None.
    """

    height: int
    missing_outputs: set[str]

    def run(self, rgb: np.ndarray) -> NetworkOutput:
        """Predict from `rgb`, a (height, 2 * height, 3) uint8 panorama."""


def make_network_output(arrays: dict[str, np.ndarray]) -> NetworkOutput:
    """Convert `arrays`, whose keys are among `OUTPUT_NAMES`."""
    return NetworkOutput(
        log_depth=arrays["log_depth"],
        normals=arrays.get("normals"),
        sky=arrays.get("sky"),
        confidence=arrays.get("confidence"),
        up=arrays.get("up"),
    )
