"""The record of what an input's results were made from, and of which files they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import check_format_version
from ..exporters.formats import PREVIEW_SUFFIX
from ..io.hashing import compute_digest, compute_file_digest
from ..io.jpeg_comment import split_comment

FORMAT_VERSION = 2  # version 1 has no `format_version` key; see `legacy_record`


class Checksum(NamedTuple):
    size: int
    digest: str


@dataclass(frozen=True)
class Provenance:
    """Digests only, so that results disclose neither the input nor its location."""

    path_digest: str
    content_digest: str
    settings_digest: str  # covers the model and the options


@dataclass(frozen=True)
class ProvenanceRecord:
    provenance: Provenance
    checksums: Mapping[str, Checksum]
    """The checksum of each file, keyed by result name."""
    pending_suffixes: tuple[str, ...] = ()
    """The suffixes that the run still had to write. Empty if the results are complete."""


def compute_checksum(result_name: str, path: Path) -> Checksum:
    """A preview's checksum excludes its comment, which is the record that holds the checksum."""
    if result_name == PREVIEW_SUFFIX:
        jpeg, _ = split_comment(path.read_bytes())
        return Checksum(len(jpeg), compute_digest(jpeg))
    return Checksum(path.stat().st_size, compute_file_digest(path))


def serialize_checksums(checksums: Mapping[str, Checksum]) -> dict[str, Any]:
    return {name: [checksum.size, checksum.digest] for name, checksum in sorted(checksums.items())}


def parse_checksums(stored: Any) -> dict[str, Checksum]:
    return {name: Checksum(int(size), str(digest)) for name, (size, digest) in dict(stored).items()}


def serialize_record(record: ProvenanceRecord) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "path": record.provenance.path_digest,
        "content": record.provenance.content_digest,
        "settings": record.provenance.settings_digest,
        "files": serialize_checksums(record.checksums),
        "pending": list(record.pending_suffixes),
    }


def parse_record(stored: Mapping[str, Any], path: Path) -> ProvenanceRecord:
    """Invert `serialize_record`. `path` is the file that `stored` was read from.

    Raises:
        InputError: If a later release wrote the record.
        KeyError, TypeError, ValueError: If `stored` is not a record.
    """
    provenance = Provenance(stored["path"], stored["content"], stored["settings"])
    check_format_version(stored["format_version"], FORMAT_VERSION, path)
    return ProvenanceRecord(provenance, parse_checksums(stored["files"]), tuple(stored["pending"]))
