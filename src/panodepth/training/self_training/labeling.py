"""Labeling a directory of photos, one at a time, without repeating finished work."""

from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.image import find_image_files, read_full_panorama
from ...progress import track_progress
from ...runtime.backend import InferenceBackend
from ..recipes import Recipe
from . import label_files
from .teacher import UnreliableLabelError, compute_pseudo_label


def find_photos(directory: Path) -> list[Path]:
    if photo_paths := find_image_files(directory):
        return photo_paths
    raise InputError(f"{directory}: holds no photos")


def label_photos(
    photo_directory: Path,
    label_directory: Path,
    recipe: Recipe,
    load_teacher: Callable[[], InferenceBackend],
) -> label_files.PseudoLabeledDataset:
    """Label photos in a seeded random order, until there are as many as `recipe` can use.

    `load_teacher` is called only if `label_directory` lacks a label.

    Raises:
        InputError: If a photo is not a full panorama, or if every photo is rejected.
    """
    photo_paths = find_photos(photo_directory)
    label_files.prepare_label_directory(label_directory, recipe.teacher)
    get_teacher = cache(load_teacher)
    required_count = min(len(photo_paths), recipe.max_label_count or len(photo_paths))

    def label_photo(photo_path: Path) -> Path | None:
        key = label_files.compute_photo_key(photo_path, photo_directory)
        return _label_photo(photo_path, label_directory / key, get_teacher)

    order = np.random.default_rng(recipe.seed).permutation(len(photo_paths))
    # These iterators are lazy, so no photo is labeled after the last required one.
    accepted_paths = filter(None, (label_photo(photo_paths[index]) for index in order))
    required_paths = islice(accepted_paths, required_count)
    label_paths = list(track_progress(required_paths, "Labeling", total=required_count))
    if not label_paths:
        raise InputError(
            f"{photo_directory}: the teacher rejected all {len(photo_paths)} photos; "
            f"see the *{label_files.REJECTION_SUFFIX} files in {label_directory}"
        )
    return label_files.PseudoLabeledDataset(label_paths)


def _label_photo(
    photo_path: Path, stem: Path, get_teacher: Callable[[], InferenceBackend]
) -> Path | None:
    """Return the path of the photo's label, or None if it is rejected."""
    label_path = stem.with_suffix(label_files.LABEL_SUFFIX)
    rejection_path = stem.with_suffix(label_files.REJECTION_SUFFIX)
    if label_path.exists():
        return label_path
    if rejection_path.exists():
        return None
    try:
        label = compute_pseudo_label(get_teacher(), read_full_panorama(photo_path))
    except UnreliableLabelError as error:
        label_files.write_rejection(rejection_path, photo_path, reason=str(error))
        return None
    label_files.write_label(label_path, label)
    return label_path
