"""The record of an input whose results are being replaced.

A journal is a hidden file beside the results. Its first line is a `ProvenanceRecord`, and each
further line holds the checksums of files that are about to be renamed to their result names. So
wherever a run is killed, the next one can tell its files from the user's.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..io.atomic import write_atomically
from ..io.hashing import compute_digest
from .provenance import (
    Checksum,
    ProvenanceRecord,
    parse_checksums,
    parse_record,
    serialize_checksums,
    serialize_record,
)
from .tasks import Task


def get_journal_path(task: Task) -> Path:
    """The name holds a digest of the stem, which could itself be too long for another suffix."""
    directory, stem_name = os.path.split(task.stem)
    return Path(directory, f".panodepth-{compute_digest(os.fsencode(stem_name))}.journal")


def start_journal(path: Path, record: ProvenanceRecord) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(serialize_record(record)) + "\n", encoding="ascii")


def append_to_journal(path: Path, checksums: Mapping[str, Checksum]) -> None:
    with path.open("a", encoding="ascii") as file:
        file.write(json.dumps(serialize_checksums(checksums)) + "\n")


def read_journal(path: Path) -> ProvenanceRecord:
    """Return the record with all appended checksums. Raises as `parse_record` does."""
    first_line, *later_lines = path.read_bytes().splitlines()
    record = parse_record(json.loads(first_line), path)
    checksums = dict(record.checksums)
    for line in later_lines:
        with suppress(json.JSONDecodeError):  # a kill or a full disk can truncate the last line
            checksums |= parse_checksums(json.loads(line))
    return replace(record, checksums=checksums)
