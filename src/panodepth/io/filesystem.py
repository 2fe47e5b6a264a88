"""Recursive directory traversal."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

ARCHIVE_METADATA_DIRECTORY = "__MACOSX"  # macOS adds it to ZIP files


def walk_files(
    directory: Path, on_error: Callable[[OSError], None] | None = None
) -> Iterator[Path]:
    """Yield the files of `directory` by name, then those of each subdirectory.

    Hidden names are skipped. Symbolic links are followed unless they form a cycle.

    Args:
        directory: The root of the traversal.
        on_error: Called for a directory that cannot be listed. By default, the error is raised.
    """
    # For each directory still to be visited, its own real path and those of its ancestors.
    ancestors_by_directory = {directory: {directory.resolve()}}
    walk = os.walk(directory, onerror=on_error or _raise_error, followlinks=True)
    for parent_name, subdirectory_names, file_names in walk:
        parent = Path(parent_name)
        ancestors = ancestors_by_directory.pop(parent)
        names_to_visit = []
        for name in _sort_visible_names(subdirectory_names):
            real_path = (parent / name).resolve()
            if real_path not in ancestors:
                names_to_visit.append(name)
                ancestors_by_directory[parent / name] = ancestors | {real_path}
        subdirectory_names[:] = names_to_visit  # `os.walk` descends into what is left in this list.
        for name in _sort_visible_names(file_names):
            yield parent / name


def _sort_visible_names(names: list[str]) -> list[str]:
    return sorted(
        name for name in names if not name.startswith(".") and name != ARCHIVE_METADATA_DIRECTORY
    )


def _raise_error(error: OSError) -> None:
    raise error
