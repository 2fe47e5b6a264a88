"""Reading a dataset that stores each sample as an image file and a depth file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.depth import has_normals, read_depth, read_normals
from ..io.image import is_two_to_one, read_image
from ..sphere.rays import normalize_vectors
from .augment import rotate_sample
from .file_index import SampleFiles
from .layouts import DatasetLayout
from .sample import Sample, resize_nearest

MAX_FINITE_DEPTH = 1e9  # meters; 3D60 marks a missing value with 1e10
MIN_NORMAL_LENGTH = 0.5  # datasets mark a missing normal with a vector near zero


class PairedDataset:
    """A `PanoramaDataset` of `samples`, whose files are stored as `layout` describes."""

    def __init__(
        self, samples: Sequence[SampleFiles], layout: DatasetLayout, description: str
    ) -> None:
        self.description = description
        self._samples = samples
        self._layout = layout

    def list_indices(self) -> list[int]:
        return list(range(len(self._samples)))

    def get_name(self, index: int) -> str:
        return self._samples[index].name

    def read(self, index: int) -> Sample:
        """Return a sample with depth in meters. Its image can differ in size from its maps.

        Raises:
            InputError: If a file cannot be read, or is not a full panorama.
        """
        files = self._samples[index]
        rgb = _crop_to_upper_eye(read_image(files.image_path).rgb, files.image_path)
        depth = self._read_depth(files.depth_path)
        sample = Sample(rgb, depth, self._read_normals(files, depth))
        if files.rotation_degrees:
            return rotate_sample(sample, files.rotation_degrees)
        return sample

    def _read_depth(self, path: Path) -> np.ndarray:
        depth = _crop_to_upper_eye(read_depth(path, self._layout.depth_scale), path)
        is_too_near = depth <= self._layout.min_depth
        is_too_far = np.isfinite(depth) & (depth >= MAX_FINITE_DEPTH)
        depth[is_too_near | is_too_far] = np.nan
        return depth

    def _read_normals(self, files: SampleFiles, depth: np.ndarray) -> np.ndarray:
        """Return (H, W, 3) unit normals at the size of `depth`, with NaN for missing values."""
        normals = np.full((*depth.shape, 3), np.nan, np.float32)
        if files.normals_path is None and not has_normals(files.depth_path):
            return normals
        path = files.normals_path or files.depth_path
        stored = _crop_to_upper_eye(read_normals(path), path)
        stored = resize_nearest(stored, len(depth))
        channels = np.array(self._layout.normal_channels)
        vectors = stored[..., np.abs(channels) - 1] * np.sign(channels).astype(np.float32)
        valid_mask = np.isfinite(depth) & (np.square(vectors).sum(-1) > MIN_NORMAL_LENGTH**2)
        normals[valid_mask] = normalize_vectors(vectors[valid_mask])
        return normals


def _crop_to_upper_eye(panorama: np.ndarray, path: Path) -> np.ndarray:
    """Return the upper half of a square (top-bottom stereo) panorama, or all of a 2:1 panorama."""
    height, width = panorama.shape[:2]
    if width != height and not is_two_to_one(height, width, tolerance=0):
        raise InputError(
            f"{path}: its size is {width}x{height}; expected a full panorama, "
            "which is 2:1, or 1:1 for stereo"
        )
    return panorama[: width // 2]
