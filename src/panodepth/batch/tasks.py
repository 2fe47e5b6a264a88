"""One input of a job, and the names of its results.

A result name is the part of a result's path after the task's stem, such as `.depth.exr` or
`.frames/000012.depth.exr`.
"""

import os
import re
import string
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..exporters.formats import FORMAT_SUFFIXES, OUTPUT_SUFFIXES
from ..io.video import VIDEO_SUFFIXES

FRAMES_SUFFIX = ".frames"  # of the directory that holds a video's results
FRAME_INDEX_PATTERN = "[0-9]{6}|[1-9][0-9]{6,}"  # zero-padded to six digits, and no further
SUFFIX_PATTERN = "|".join(re.escape(suffix) for suffix in FORMAT_SUFFIXES)
FRAME_FILE_PATTERN = re.compile(f"({FRAME_INDEX_PATTERN})({SUFFIX_PATTERN})")


class Task(NamedTuple):
    """Paths are strings here, because a job can hold millions and a `Path` is much larger."""

    input: str
    stem: str
    """The path of each result is this, followed by its result name."""
    error: InputError | None = None
    """Why the task fails, if that was known when it was listed."""

    @property
    def is_video(self) -> bool:
        return Path(self.input).suffix.lower() in VIDEO_SUFFIXES

    def get_path(self, result_name: str) -> Path:
        return Path(self.stem + result_name)

    def find_results(self) -> dict[str, os.stat_result]:
        """Return the `lstat` of each existing file that is named like a result, by result name."""
        result_names = list(OUTPUT_SUFFIXES)
        with suppress(FileNotFoundError, NotADirectoryError):
            file_names = sorted(path.name for path in self.get_path(FRAMES_SUFFIX).iterdir())
            frame_files = filter(FRAME_FILE_PATTERN.fullmatch, file_names)
            result_names += [f"{FRAMES_SUFFIX}/{name}" for name in frame_files]
        stat_results = {}
        for name in result_names:
            with suppress(FileNotFoundError, NotADirectoryError):
                stat_results[name] = os.lstat(self.stem + name)
        return stat_results


def get_frame_name(frame_index: int, suffix: str) -> str:
    """Return the result name of one frame's file."""
    return f"{FRAMES_SUFFIX}/{frame_index:06d}{suffix}"


def get_suffix(result_name: str) -> str:
    """Return `result_name` without its frames directory and frame index, if it has them."""
    return result_name.removeprefix(f"{FRAMES_SUFFIX}/").lstrip(string.digits)


def is_frame(result_name: str) -> bool:
    return result_name.startswith(f"{FRAMES_SUFFIX}/")
