"""Opening a dataset: detecting its layout and selecting its samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import Hint, InputError, ParameterError
from ..io.filesystem import walk_files
from .file_index import FileIndex, SampleFiles, match_files
from .layouts import GENERAL_MEDIAN_DEPTH_RANGE, LAYOUTS, DatasetLayout
from .paired import PairedDataset
from .rendered import MANIFEST_FILE, RenderedSet
from .sample import SPLITS, PanoramaDataset
from .validation import check_ground_truth

ALL_SPLITS = "all"
CUSTOM_LAYOUT_NAME = "own folder"  # stored in scores.json
PATTERN_HINTS = (
    Hint("for a custom layout, set {} to a pattern such as '*_rgb.png'", "rgb_pattern"),
    Hint("set {} to one such as '*_depth.png'", "depth_pattern"),
)


@dataclass(frozen=True)
class DatasetSource:
    """The location of a dataset, and the options for reading it.

    The dataset is the output of the renderer, has one of `LAYOUTS`, or has a custom layout that
    `rgb_pattern` and `depth_pattern` describe.
    """

    directory: Path
    layout: str | None = None
    """A key of `LAYOUTS`. By default, it is detected from the file names."""
    split: str | None = None
    """One of `SPLITS`, or "all". By default, the `default_split` of `open`."""
    list_file: Path | None = None
    """A text file that names the images to use, instead of a split."""
    rgb_pattern: str | None = None
    """Such as "rgb/*.jpg". `DatasetLayout` describes the syntax."""
    depth_pattern: str | None = None
    normals_pattern: str | None = None
    depth_scale: float | None = None
    """The stored value of one meter. It overrides the layout's."""

    def open(self, default_split: str, max_depth: float | None = None) -> PanoramaDataset:
        """Return the selected samples.

        Args:
            default_split: The split to read if `split` is None and the dataset has splits.
            max_depth: The depth in meters at which the caller clips, if it does. A rendered depth
                that was clipped at or beyond it is then valid, and is otherwise missing.

        Raises:
            InputError: If the layout is not recognized, the selection is empty or has unpaired
                files, or the ground truth fails `check_ground_truth`.
        """
        if not self.directory.is_dir():
            raise InputError(f"{self.directory}: no such directory")
        has_explicit_layout = self.layout or self.rgb_pattern or self.depth_pattern
        if _is_rendered_dataset(self.directory) and not has_explicit_layout:
            return self._open_rendered(default_split, max_depth)
        return self._open_paired(default_split)

    def _open_rendered(self, default_split: str, max_depth: float | None) -> RenderedSet:
        directory = self.directory
        if not (directory / MANIFEST_FILE).exists():
            directory /= self.split or default_split
            if not directory.is_dir():
                available_splits = [name for name in SPLITS if (self.directory / name).is_dir()]
                raise InputError(
                    f"{self.directory}: has no {directory.name} split, "
                    f"only {', '.join(available_splits)}"
                )
        dataset = RenderedSet(directory, max_depth)
        stored_split = dataset.manifest["split"]
        reason = f"{directory}: is a rendered {stored_split} split, which cannot be subdivided"
        if self.list_file:
            raise InputError(reason, [Hint("omit {}", "list_file")])
        if self.split not in (None, ALL_SPLITS, stored_split):
            raise InputError(reason, [Hint("omit {}", "split", self.split)])
        if not dataset.list_indices():
            raise InputError(f"{directory}: holds no samples")
        return dataset

    def _open_paired(self, default_split: str) -> PairedDataset:
        directory = self.directory.resolve()
        paths = [path.as_posix() for path in walk_files(directory)]
        layout_name, layout = self._resolve_layout(paths)
        if self.depth_scale:
            layout = replace(layout, depth_scale=self.depth_scale)
        file_index = FileIndex(directory, paths, layout)
        selection_name, samples = self._select_samples(file_index, default_split)
        dataset = PairedDataset(samples, layout, description=f"{layout_name}, {selection_name}")
        check_ground_truth(dataset, directory, layout.median_depth_range)
        return dataset

    def _resolve_layout(self, paths: Sequence[str]) -> tuple[str, DatasetLayout]:
        """Return the layout's name and the layout."""
        if self.rgb_pattern and self.depth_pattern:
            return CUSTOM_LAYOUT_NAME, DatasetLayout(
                rgb_pattern=self.rgb_pattern,
                depth_pattern=self.depth_pattern,
                normals_pattern=self.normals_pattern,
                median_depth_range=GENERAL_MEDIAN_DEPTH_RANGE,
            )
        if self.rgb_pattern or self.depth_pattern or self.normals_pattern:
            raise InputError(
                f"{self.directory}: the image pattern or the depth pattern is missing",
                PATTERN_HINTS,
            )
        name = self.layout or _detect_layout(self.directory, paths)
        if name not in LAYOUTS:
            raise ParameterError("layout", name, expected=f"one of {', '.join(LAYOUTS)}")
        return name, LAYOUTS[name]

    def _select_samples(
        self, file_index: FileIndex, default_split: str
    ) -> tuple[str, list[SampleFiles]]:
        """Return a description of the selection, and its samples."""
        if self.list_file:
            return f"list {self.list_file.name}", file_index.select_listed(self.list_file)
        split = self._resolve_split(file_index, default_split)
        selection_name = f"{split} split" if split else "all files"
        return selection_name, file_index.select_split(split)

    def _resolve_split(self, file_index: FileIndex, default_split: str) -> str | None:
        """Return the split to read, or None to read all files."""
        if self.split == ALL_SPLITS:
            return None
        # Training on all files would include the test images, so that is never the default.
        if file_index.layout.requires_list_file and (self.split or default_split == "train"):
            raise InputError(
                f"{self.directory}: its splits are published as list files",
                [Hint("pass one as {}", "list_file"), Hint("or use {}", "split", ALL_SPLITS)],
            )
        image_counts = Counter(file_index.list_image_splits())
        if self.split is None and set(image_counts) == {None}:
            return None
        split = self.split or default_split
        if not image_counts[split]:
            summary = ", ".join(
                f"{count} in {name or 'no split'}" for name, count in image_counts.items()
            )
            raise InputError(
                f"{self.directory}: its {split} split is empty (images: {summary})",
                [Hint("select another with {}", "split")],
            )
        return split


def _is_rendered_dataset(directory: Path) -> bool:
    """Whether `directory` is one rendered split, or the parent of several."""
    candidates = [directory, *(directory / split for split in SPLITS)]
    return any((candidate / MANIFEST_FILE).exists() for candidate in candidates)


def _detect_layout(directory: Path, paths: Sequence[str]) -> str:
    """Return the name of the only layout whose image and depth patterns both match `paths`."""
    names = [
        name
        for name, layout in LAYOUTS.items()
        if match_files(paths, layout.rgb_pattern, layout)
        and match_files(paths, layout.depth_pattern, layout)
    ]
    if len(names) > 1:
        raise InputError(
            f"{directory}: matches the layouts {' and '.join(names)}",
            [Hint("select one with {}", "layout")],
        )
    if not names:
        raise InputError(
            f"{directory}: holds no pairs of image and depth map in a known layout",
            [Hint("name its layout with {}", "layout"), *PATTERN_HINTS],
        )
    return names[0]
