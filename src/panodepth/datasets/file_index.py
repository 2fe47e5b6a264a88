"""Matching a directory's files against a layout's patterns, and grouping them into samples."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from .layouts import DatasetLayout
from .list_file import select_listed_images

type SampleKey = tuple[str, ...]
"""What a sample's paths have in common: the parent directories, then each wildcard's text."""


@dataclass(frozen=True)
class SampleFiles:
    """The files of one sample, and the rotation to apply after reading them."""

    name: str
    """The image's path within the dataset, without its suffix."""
    image_path: Path
    depth_path: Path
    normals_path: Path | None
    rotation_degrees: int = 0
    """Shifts the panorama to the right."""


def match_files(paths: Iterable[str], pattern: str, layout: DatasetLayout) -> dict[SampleKey, str]:
    """Return the `paths` that end in `pattern` and that `layout` does not ignore, by their keys."""
    regex = _compile_pattern(pattern)
    matches = {}
    for path in paths:
        if layout.ignore_regex and re.search(layout.ignore_regex, path):
            continue
        if match := regex.fullmatch(path):
            matches[match.groups()] = path
    return matches


def _compile_pattern(pattern: str) -> re.Pattern[str]:
    """Return a regular expression with a group for the parent directories and for each wildcard."""
    regex = re.escape(pattern.removeprefix("./"))
    regex = regex.replace(re.escape("**/"), "(.*/|)")  # any directories, or none
    regex = regex.replace(re.escape("*"), "([^/]*)")  # part of one name
    return re.compile("(.*/)" + regex, re.IGNORECASE | re.DOTALL)


class FileIndex:
    """A dataset's image, depth and normal map files, from which to select samples.

    Args:
        directory: The absolute path of the dataset.
        paths: Absolute paths under `directory`, with forward slashes.
        layout: The patterns to match.

    Raises:
        InputError: If no file matches the layout's `rgb_pattern` or `depth_pattern`.
    """

    def __init__(self, directory: Path, paths: Sequence[str], layout: DatasetLayout) -> None:
        self.directory = directory
        self.layout = layout
        self._depth_paths = match_files(paths, layout.depth_pattern, layout)
        self._normals_paths: dict[SampleKey, str] = {}
        if layout.normals_pattern is not None:
            self._normals_paths = match_files(paths, layout.normals_pattern, layout)
        # A pattern such as "*.png" also matches ground truth such as "*_depth.png".
        ground_truth_paths = {*self._depth_paths.values(), *self._normals_paths.values()}
        other_paths = [path for path in paths if path not in ground_truth_paths]
        self._image_paths = match_files(other_paths, layout.rgb_pattern, layout)
        if not self._image_paths:
            raise InputError(f"{directory}: no file matches {layout.rgb_pattern}")
        if not self._depth_paths:
            raise InputError(f"{directory}: no file matches {layout.depth_pattern}")

    def list_image_splits(self) -> list[str | None]:
        """Return the split of each image, or None for an image that is in no split."""
        return [self._get_split(path) for path in self._image_paths.values()]

    def select_split(self, split: str | None) -> list[SampleFiles]:
        """Return the samples of `split`, or all samples if it is None.

        Raises:
            InputError: If the split has an image without a depth map, or the reverse.
        """

        def is_selected(path: str) -> bool:
            return split is None or self._get_split(path) == split

        keys = [key for key, path in self._image_paths.items() if is_selected(path)]
        self._check_images_have_depth(keys)
        unpaired_paths = [
            path
            for key, path in self._depth_paths.items()
            if key not in self._image_paths and is_selected(path)
        ]
        if unpaired_paths:
            raise InputError(
                f"{self.directory}: {len(unpaired_paths)} depth maps have no image that matches "
                f"{self.layout.rgb_pattern}, such as {unpaired_paths[0]}"
            )
        return [self._make_sample_files(key, self._image_paths[key]) for key in keys]

    def select_listed(self, list_file: Path) -> list[SampleFiles]:
        """Return the samples that `list_file` names, which can include rotated copies.

        Raises:
            InputError: If a line does not name exactly one image, or that has no depth map.
        """
        candidates: dict[str, tuple[SampleKey, int]] = {}
        for key, image_path in self._image_paths.items():
            candidates[image_path] = (key, 0)
            if self.layout.get_rotated_paths:
                for rotated_path, degrees in self.layout.get_rotated_paths(image_path).items():
                    candidates[rotated_path] = (key, degrees)
        listed_paths = select_listed_images(list_file, self.directory, candidates)
        selected = {path: value for path, value in candidates.items() if path in listed_paths}
        self._check_images_have_depth(key for key, _ in selected.values())
        return [
            self._make_sample_files(key, path, degrees) for path, (key, degrees) in selected.items()
        ]

    def _get_split(self, path: str) -> str | None:
        return self.layout.get_split(path) if self.layout.get_split else None

    def _check_images_have_depth(self, keys: Iterable[SampleKey]) -> None:
        unpaired_paths = {self._image_paths[key] for key in keys if key not in self._depth_paths}
        if unpaired_paths:
            raise InputError(
                f"{self.directory}: {len(unpaired_paths)} images have no depth map that matches "
                f"{self.layout.depth_pattern}, such as {min(unpaired_paths)}"
            )

    def _make_sample_files(
        self, key: SampleKey, name_path: str, rotation_degrees: int = 0
    ) -> SampleFiles:
        """The sample is named after `name_path`: the path of its image or of the rotated copy."""
        normals_path = self._normals_paths.get(key)
        return SampleFiles(
            name=Path(name_path).relative_to(self.directory).with_suffix("").as_posix(),
            image_path=Path(self._image_paths[key]),
            depth_path=Path(self._depth_paths[key]),
            normals_path=Path(normals_path) if normals_path else None,
            rotation_degrees=rotation_degrees,
        )
