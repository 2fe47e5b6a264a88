"""A run's directory of pseudo-labels.

`manifest.json` holds `format_version` and `teacher`. Each photo has either `<key>.npz`, with `rgb`,
`depth`, `normals` and `up`, or `<key>.rejected.json`, with `photo` and `reason`.
"""

import json
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...datasets.sample import Sample
from ...errors import InputError, check_format_version
from ...io.atomic import write_atomically
from ...io.hashing import compute_digest
from ...io.text import write_json

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
LABEL_SUFFIX = ".npz"
REJECTION_SUFFIX = ".rejected.json"
KEY_LENGTH = 32  # hexadecimal digits of SHA-256


def prepare_label_directory(directory: Path, teacher: str | None) -> None:
    """Create `directory`, or check that the same `teacher` wrote the labels in it."""
    path = directory / MANIFEST_FILE
    has_labels = any(directory.glob(f"[!.]*{LABEL_SUFFIX}"))  # temporary files are hidden
    if not has_labels:  # `teacher` may then differ from that of an earlier attempt
        directory.mkdir(parents=True, exist_ok=True)
        for rejection_path in directory.glob(f"*{REJECTION_SUFFIX}"):
            rejection_path.unlink(missing_ok=True)
        write_json(path, {"format_version": FORMAT_VERSION, "teacher": teacher})
        return
    try:
        manifest = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path}: missing or damaged; delete {directory} to relabel") from error
    check_format_version(manifest.get("format_version"), FORMAT_VERSION, path)
    if manifest.get("teacher") != teacher:
        raise InputError(
            f"{directory}: holds labels of another teacher ({manifest.get('teacher')!r}, "
            f"not {teacher!r}); use a new run directory"
        )


def compute_photo_key(photo_path: Path, photo_directory: Path) -> str:
    """Identify a photo without reading it, in a way that survives a copy of `photo_directory`."""
    identity = f"{photo_path.relative_to(photo_directory).as_posix()}\n{photo_path.stat().st_size}"
    return compute_digest(os.fsencode(identity), length=KEY_LENGTH)


def write_label(path: Path, label: Sample) -> None:
    with write_atomically(path) as temporary_path:
        normals = label.normals.astype(np.float16)
        np.savez(temporary_path, rgb=label.rgb, depth=label.depth, normals=normals, up=label.up)


def read_label(path: Path) -> Sample:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            normals = arrays["normals"].astype(np.float32)
            return Sample(arrays["rgb"], arrays["depth"], normals, arrays["up"])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: damaged label; delete it and run the command again") from error


def write_rejection(path: Path, photo_path: Path, reason: str) -> None:
    write_json(path, {"photo": str(photo_path), "reason": reason})


class PseudoLabeledDataset:
    """A `PanoramaDataset` that reads one label file for each sample."""

    description = "pseudo-labeled photos"

    def __init__(self, label_paths: Sequence[Path]) -> None:
        self.label_paths = label_paths

    def list_indices(self) -> list[int]:
        return list(range(len(self.label_paths)))

    def get_name(self, index: int) -> str:
        return self.label_paths[index].stem

    def read(self, index: int) -> Sample:
        return read_label(self.label_paths[index])
