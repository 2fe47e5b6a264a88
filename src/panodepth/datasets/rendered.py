"""Reading and writing the directory of a rendered dataset.

It holds `manifest.json`, and for each sample a zero-padded index with the four suffixes below.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..errors import InputError, check_format_version
from ..io.atomic import write_atomically
from ..io.exr import read_exr, write_exr
from ..io.jpeg import write_jpeg
from ..io.text import write_json
from .sample import Sample

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
IMAGE_SUFFIX = ".jpg"
DEPTH_SUFFIX = ".depth.exr"
NORMALS_SUFFIX = ".normals.exr"
METADATA_SUFFIX = ".json"
JPEG_QUALITY = 95


class RenderedSet:
    """A `PanoramaDataset` of renders. Its samples are the left eye, with normals in its frame.

    Args:
        folder: The directory of one split.
        max_depth: The distance in meters from which the caller treats all depth as equal. Pixels
            that the renderer clipped at this distance or farther keep their clipped depth. Other
            clipped pixels are unknown.

    Raises:
        InputError: If `folder` has no valid manifest.
    """

    def __init__(self, folder: Path, max_depth: float | None = None) -> None:
        self.directory = folder
        self.manifest = read_manifest(folder)
        self.max_depth = max_depth or np.inf
        self.description = f"renders, {self.manifest['split']} split"

    def list_indices(self) -> list[int]:
        return list_finished_samples(self.directory)

    def get_name(self, index: int) -> str:
        return _format_stem(index)

    def read(self, number: int) -> Sample:
        """Return the sample with the index `number`.

        Raises:
            InputError: If one of its files is missing or damaged.
        """
        stem = self.directory / _format_stem(number)
        left_eye_rows = slice(self.manifest["height"])
        try:
            with Image.open(stem.with_suffix(IMAGE_SUFFIX)) as image:
                rgb = np.asarray(image)[left_eye_rows]
            depth = read_exr(stem.with_suffix(DEPTH_SUFFIX))[left_eye_rows]
            normals = read_exr(stem.with_suffix(NORMALS_SUFFIX))[left_eye_rows]
            metadata = json.loads(stem.with_suffix(METADATA_SUFFIX).read_bytes())
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(
                f"{stem}: damaged sample; delete its {METADATA_SUFFIX} and render again"
            ) from error
        camera_to_world = np.array(metadata["rotation"], np.float32)
        if self.manifest["normals"] == "world":
            normals = normals @ camera_to_world
        if clip_depth := self.manifest["max_depth"]:
            depth[depth >= clip_depth] = clip_depth if clip_depth >= self.max_depth else np.nan
            sky_mask = np.isnan(normals[..., 0])  # its depth was clipped too
            depth[sky_mask] = np.inf
        return Sample(rgb, depth, normals, up=camera_to_world[2])


def read_manifest(directory: Path) -> dict[str, Any]:
    """Raises `InputError` unless `directory` is one split of a supported format version."""
    path = directory / MANIFEST_FILE
    train_directory = directory / "train"
    if not path.exists() and (train_directory / MANIFEST_FILE).exists():
        raise InputError(f"{directory}: holds several splits; name one, such as {train_directory}")
    try:
        manifest = dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{directory}: not a rendered data set; cannot read {MANIFEST_FILE}"
        ) from error
    check_format_version(manifest.get("format_version"), FORMAT_VERSION, path)
    return manifest


def write_manifest(directory: Path, settings: dict[str, Any]) -> None:
    write_json(directory / MANIFEST_FILE, {"format_version": FORMAT_VERSION, **settings})


def write_sample(directory: Path, index: int, sample: Sample, metadata: dict[str, Any]) -> None:
    """Write `metadata` last, so that its file marks the sample as finished."""
    stem = directory / _format_stem(index)
    write_jpeg(stem.with_suffix(IMAGE_SUFFIX), sample.rgb, quality=JPEG_QUALITY, subsampling=0)
    with write_atomically(stem.with_suffix(DEPTH_SUFFIX)) as temporary_path:
        write_exr(temporary_path, sample.depth)
    with write_atomically(stem.with_suffix(NORMALS_SUFFIX)) as temporary_path:
        write_exr(temporary_path, sample.normals, use_float16=True)
    write_json(stem.with_suffix(METADATA_SUFFIX), metadata)


def list_finished_samples(directory: Path) -> list[int]:
    """Return the sorted indices of the samples whose files are all written."""
    stems = [path.stem for path in directory.glob(f"*{METADATA_SUFFIX}")]
    return sorted(int(stem) for stem in stems if stem.isdecimal())


def _format_stem(index: int) -> str:
    return f"{index:06d}"
