"""The sample type, and the interface of the datasets that return it."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..sphere.warp import resize_image

SPLITS = ("train", "validation", "test")


@dataclass
class Sample:
    """A panorama and its ground truth."""

    rgb: np.ndarray  # (H, W, 3) uint8
    depth: np.ndarray  # (H, W) float32 meters along the ray; inf is sky, and NaN is unknown
    normals: np.ndarray  # (H, W, 3) float32 unit vectors that face the camera; NaN is unknown
    # (3,) float32 unit vector in the camera frame. A dataset without poses counts as level.
    up: np.ndarray = field(default_factory=lambda: np.array([0, 0, 1], np.float32))

    def resize_to_height(self, height: int) -> Sample:
        """Return the sample at (height, 2 * height). Arrays of that size may be shared."""
        return Sample(
            rgb=resize_image(self.rgb, (height, 2 * height)),
            depth=resize_nearest(self.depth, height),
            normals=resize_nearest(self.normals, height),
            up=self.up,
        )


class PanoramaDataset(Protocol):
    description: str
    """Its kind and split, for reports."""

    def list_indices(self) -> list[int]:
        """The samples that are ready now. A dataset that is still rendering has more each time."""

    def get_name(self, index: int, /) -> str:
        """The path of the sample's image within the dataset, without its suffix."""

    def read(self, index: int, /) -> Sample: ...


def resize_nearest(values: np.ndarray, height: int) -> np.ndarray:
    """Resize an (H, W, ...) map to (height, 2 * height, ...) by nearest-neighbor sampling."""
    if values.shape[:2] == (height, 2 * height):
        return values
    rows = _compute_nearest_indices(source_size=values.shape[0], target_size=height)
    columns = _compute_nearest_indices(source_size=values.shape[1], target_size=2 * height)
    return values[rows][:, columns]


def _compute_nearest_indices(source_size: int, target_size: int) -> np.ndarray:
    """Return the source pixel that contains each target pixel's center."""
    return ((np.arange(target_size) + 0.5) * source_size / target_size).astype(int)
