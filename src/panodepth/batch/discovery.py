"""Listing a job's tasks, so that no result replaces an input or another result."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from ..errors import InputError
from ..exporters.formats import OUTPUT_SUFFIXES
from ..io.filesystem import walk_files
from ..io.image import IMAGE_SUFFIXES
from ..io.video import VIDEO_SUFFIXES
from .hints import OTHER_OUTPUT_HINT
from .tasks import Task

INPUT_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


def list_tasks(
    input_paths: Sequence[Path], output_directory: Path, protected_paths: Sequence[Path]
) -> list[Task]:
    """Return a task for each named file, and for each image and video under a named directory.

    Args:
        input_paths: The files and directories that the user named. Duplicates are ignored.
        output_directory: Where the results go. Several input directories each get a subdirectory.
        protected_paths: Other files that the job reads. They are neither inputs nor replaced.

    Raises:
        InputError: If a directory has no images or videos, or a result would replace a named file,
            a protected file, or the results of a named file.
    """
    unique_paths = list({path.resolve(): path for path in input_paths}.values())
    tasks = []
    for path in unique_paths:
        if not path.is_dir():
            tasks.append(Task(str(path), stem=str(output_directory / path.stem)))
            continue
        if len(unique_paths) == 1:
            mirror_directory = output_directory
        else:
            mirror_directory = output_directory / path.resolve().name
        directory_tasks = list(_scan_directory(path, mirror_directory, protected_paths))
        if not directory_tasks:
            raise InputError(f"{path}: holds no photos or videos")
        tasks += directory_tasks

    # The first input with a stem owns it.
    inputs_by_stem: dict[str, str] = {}
    for index, task in enumerate(tasks):
        owner = inputs_by_stem.setdefault(_normalize_path(task.stem), task.input)
        if owner == task.input:
            continue
        reason = f"{task.input}: its results would replace those of {owner}"
        error = InputError(reason, [OTHER_OUTPUT_HINT])
        if Path(task.input) in unique_paths:
            raise error
        tasks[index] = task._replace(error=error)  # One file must not stop an entire directory.
    for path in [*unique_paths, *protected_paths]:
        _check_not_a_result(path, inputs_by_stem)
    return tasks


def _check_not_a_result(path: Path, inputs_by_stem: Mapping[str, str]) -> None:
    """Check both the name of `path` and, if it is a symbolic link, that of its target."""
    for normalized_path in {_normalize_path(path), _normalize_path(path.resolve())}:
        for suffix in OUTPUT_SUFFIXES:
            stem = normalized_path.removesuffix(suffix)
            if normalized_path.endswith(suffix) and stem in inputs_by_stem:
                reason = f"{inputs_by_stem[stem]}: a result would replace the input {path}"
                raise InputError(reason, [OTHER_OUTPUT_HINT])


def _scan_directory(
    directory: Path, mirror_directory: Path, protected_paths: Iterable[Path]
) -> Iterator[Task]:
    """Yield a task for each input, then a failed task for each unreadable subdirectory."""
    excluded_paths = {_normalize_path(path) for path in protected_paths}
    listing_errors: list[OSError] = []
    file_paths = walk_files(directory, on_error=listing_errors.append)
    for parent, siblings in groupby(file_paths, key=lambda path: path.parent):
        input_paths = [path for path in siblings if _is_input(path, excluded_paths)]
        stem_counts = Counter(path.stem.casefold() for path in input_paths)
        result_directory = mirror_directory / parent.relative_to(directory)
        for path in input_paths:
            # Files with the same stem, such as a JPEG and a HEIC, keep their suffixes.
            is_stem_unique = stem_counts[path.stem.casefold()] == 1
            stem_name = path.stem if is_stem_unique else path.name
            yield Task(str(path), stem=str(result_directory / stem_name))
    for error in listing_errors:
        input_error = InputError(f"{error.filename}: {error.strerror}")
        # The trailing slash keeps this stem distinct from that of any file.
        yield Task(error.filename, stem=f"{error.filename}/", error=input_error)


def _is_input(path: Path, excluded_paths: Collection[str]) -> bool:
    return (
        path.suffix.lower() in INPUT_SUFFIXES
        and not path.name.lower().endswith(OUTPUT_SUFFIXES)
        and _normalize_path(path) not in excluded_paths
    )


def _normalize_path(path: str | Path) -> str:
    """Resolve the directory and fold the case, which macOS and Windows file systems ignore."""
    directory, name = os.path.split(path)
    return str(_resolve_directory(Path(directory).absolute()) / name).casefold()


@lru_cache(maxsize=1)  # Consecutive paths are mostly in the same directory.
def _resolve_directory(directory: Path) -> Path:
    return directory.resolve()
