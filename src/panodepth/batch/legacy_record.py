"""Migration of version 1 records, which releases up to 0.5.0 wrote.

They hold one total size for each suffix and no digests. Those releases wrote the preview last, so
a result that is newer than its preview may have been modified.
"""

import io
import os
from collections.abc import Mapping
from typing import Any

from PIL import Image

from ..exporters.formats import PREVIEW_SUFFIX
from ..io.jpeg_comment import split_comment
from ..io.png import UNITS_KEY
from .provenance import Checksum, Provenance, ProvenanceRecord
from .tasks import FRAMES_SUFFIX, Task, get_suffix, is_frame

STALE_SIZE = -1  # recorded for results of earlier settings, and for an unfinished video
# Placeholders for digests. A file that may have been modified can be skipped, but not deleted.
PRESUMED_UNMODIFIED = "presumed unmodified"
POSSIBLY_MODIFIED = "possibly modified"
# Files that are copied together, without their times, get times a few clock ticks apart.
MTIME_TOLERANCE_SECONDS = 0.05
MAX_PREVIEW_DELAY_SECONDS = 10  # after the last result; a 16384x8192 preview takes about 1 s
PREVIEW_QUALITY = 90
START_OF_FRAME = b"\xff\xc0"
END_OF_IMAGE = b"\xff\xd9"

type StatResults = Mapping[str, os.stat_result]


def migrate_record(
    stored: Mapping[str, Any], task: Task, stat_results: StatResults
) -> ProvenanceRecord:
    """Return the record of the files in `stat_results`, which is from `task.find_results`.

    Raises:
        KeyError, TypeError, ValueError: If `stored` is not a version 1 record.
    """
    provenance = Provenance(stored["place"], stored["content"], stored["settings"])
    total_sizes = dict(stored["sizes"])
    checksums: dict[str, Checksum] = {}
    pending_suffixes = []
    for suffix, total_size in total_sizes.items():
        group = {
            name: stat_result
            for name, stat_result in stat_results.items()
            if get_suffix(name) == suffix and is_frame(name) == task.is_video
        }
        checksums |= _infer_checksums(task, group, total_size)
        is_complete = sum(stat_result.st_size for stat_result in group.values()) == total_size
        if group and (not is_complete or _has_mixed_png_scales(task, group)):
            pending_suffixes.append(suffix)

    jpeg, _ = split_comment(task.get_path(PREVIEW_SUFFIX).read_bytes())
    checksums[PREVIEW_SUFFIX] = Checksum(len(jpeg), PRESUMED_UNMODIFIED)
    if _is_reencoded(jpeg) or _is_preview_late(stat_results, set(checksums), set(total_sizes)):
        checksums[PREVIEW_SUFFIX] = Checksum(len(jpeg), POSSIBLY_MODIFIED)
    return ProvenanceRecord(provenance, checksums, tuple(pending_suffixes))


def _infer_checksums(task: Task, group: StatResults, total_size: int) -> dict[str, Checksum]:
    """`group` holds the files of one suffix, for which the record holds `total_size`."""
    actual_size = sum(stat_result.st_size for stat_result in group.values())
    latest_mtime = task.get_path(PREVIEW_SUFFIX).stat().st_mtime
    if total_size == STALE_SIZE:
        is_size_valid = True
        if task.is_video and group:  # frames were still being added after the preview
            latest_mtime = max(latest_mtime, task.get_path(FRAMES_SUFFIX).stat().st_mtime)
    elif task.is_video:
        is_size_valid = actual_size <= total_size  # frames may have been deleted
    else:
        is_size_valid = actual_size == total_size
    checksums = {}
    for name, stat_result in group.items():
        if is_size_valid and stat_result.st_mtime <= latest_mtime + MTIME_TOLERANCE_SECONDS:
            checksums[name] = Checksum(stat_result.st_size, PRESUMED_UNMODIFIED)
        else:
            checksums[name] = Checksum(stat_result.st_size, POSSIBLY_MODIFIED)
    return checksums


def _has_mixed_png_scales(task: Task, group: StatResults) -> bool:
    """Whether the depth PNGs in `group` differ in scale. Version 1 chose a scale per frame."""
    scales = set()
    for name in group:
        if is_frame(name) and get_suffix(name) == ".depth.png" and task.get_path(name).is_file():
            try:
                with Image.open(task.get_path(name), formats=["PNG"]) as image:
                    scales.add(image.info.get(UNITS_KEY))
            except OSError:
                return True
    return len(scales) > 1


def _is_reencoded(jpeg: bytes) -> bool:
    """Whether `jpeg` has other metadata, tables or trailing bytes than a preview is saved with."""
    reference = io.BytesIO()
    Image.new("RGB", (1, 1)).save(reference, "JPEG", quality=PREVIEW_QUALITY)
    # The frame segment holds the image's size, so only the segments before it can be compared.
    expected_prefix = reference.getvalue().partition(START_OF_FRAME)[0]
    return not (jpeg.startswith(expected_prefix) and jpeg.endswith(END_OF_IMAGE))


def _is_preview_late(
    stat_results: StatResults, recorded_names: set[str], suffixes: set[str]
) -> bool:
    """Whether the preview was written long after the results, none of which has been deleted."""
    result_names = recorded_names - {PREVIEW_SUFFIX}
    if not result_names or {get_suffix(name) for name in result_names} != suffixes:
        return False
    last_mtime = max(stat_results[name].st_mtime for name in result_names)
    return stat_results[PREVIEW_SUFFIX].st_mtime > last_mtime + MAX_PREVIEW_DELAY_SECONDS
