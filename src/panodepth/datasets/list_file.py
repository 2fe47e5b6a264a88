"""List files, in which each line begins with the path of one of a dataset's images."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ..errors import InputError
from ..io.image import IMAGE_SUFFIXES

IMAGE_SUFFIX_REGEX = "|".join(map(re.escape, IMAGE_SUFFIXES))
# A path can contain spaces, so it ends at the first image suffix before a quote or a separator.
FIRST_PATH_REGEX = re.compile(
    rf"""["']?(?P<path>.+?(?:{IMAGE_SUFFIX_REGEX}))(?:["'\s,;]|$)""", re.IGNORECASE
)
# The start of a path that is specific to the machine on which the list was written: the root, a
# drive, the home directory or the parent directory.
FOREIGN_ROOT_REGEX = re.compile(r"/|[A-Za-z]:|~/|\.\./")


def select_listed_images(list_file: Path, directory: Path, image_paths: Iterable[str]) -> set[str]:
    """Return the `image_paths` that `list_file` names.

    Args:
        list_file: UTF-8 text.
        directory: The absolute path of the dataset.
        image_paths: Absolute paths under `directory`, with forward slashes.

    Raises:
        InputError: If a listed path does not match exactly one image, or if two conflicting
            paths match the same image.
    """
    images_by_name: dict[str, list[PurePosixPath]] = defaultdict(list)
    for image_path in map(PurePosixPath, image_paths):
        images_by_name[image_path.name].append(image_path)

    listed_path_by_image: dict[PurePosixPath, PurePosixPath] = {}
    for listed_path in _read_listed_paths(list_file):
        candidates = images_by_name[listed_path.name]
        matches = [path for path in candidates if _is_match(listed_path, path, directory)]
        if not matches:
            raise InputError(
                f"{list_file}: {listed_path} is not among the dataset's images; "
                f"expected a path within {directory}"
            )
        if len(matches) > 1:
            raise InputError(
                f"{list_file}: {listed_path} matches {len(matches)} images; expected one"
            )
        first_path = listed_path_by_image.setdefault(matches[0], listed_path)
        if not _ends_with(listed_path, first_path) and not _ends_with(first_path, listed_path):
            raise InputError(f"{list_file}: {first_path} and {listed_path} both match {matches[0]}")
    return set(map(str, listed_path_by_image))


def _read_listed_paths(list_file: Path) -> list[PurePosixPath]:
    try:
        text = list_file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{list_file}: its encoding is not UTF-8 (perhaps UTF-16 or Windows-1252); "
            "save it as UTF-8"
        ) from error
    paths = []
    for raw_line in text.splitlines():
        line = raw_line.strip().replace("\\", "/")
        if line:
            match = FIRST_PATH_REGEX.match(line)
            paths.append(PurePosixPath(match["path"] if match else line))
    if not paths:
        raise InputError(f"{list_file}: the list is empty; expected an image path on each line")
    return paths


def _is_match(listed_path: PurePosixPath, image_path: PurePosixPath, directory: Path) -> bool:
    """Only the directories above the dataset may differ, and only after a foreign root."""
    if not FOREIGN_ROOT_REGEX.match(str(listed_path)):
        return _ends_with(image_path, listed_path)
    # Some lists put a slash before a path that is relative to the dataset.
    if _ends_with(image_path, PurePosixPath(str(listed_path).lstrip("/"))):
        return True
    return _ends_with(listed_path, image_path.relative_to(directory.as_posix()))


def _ends_with(path: PurePosixPath, tail: PurePosixPath) -> bool:
    return f"/{path}".endswith(f"/{tail}")
