"""Which of the files that are named like an input's results a run may replace."""

import json
import os
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..errors import InputError
from ..exporters.formats import FORMAT_SUFFIXES, PREVIEW_SUFFIX
from ..io.jpeg_comment import split_comment
from .hints import OVERWRITE_HINTS
from .journal import get_journal_path, read_journal
from .legacy_record import POSSIBLY_MODIFIED, PRESUMED_UNMODIFIED, migrate_record
from .provenance import Checksum, Provenance, ProvenanceRecord, compute_checksum, parse_record
from .tasks import Task, get_suffix, is_frame


@dataclass(frozen=True)
class Replacement:
    """The files that a run deletes before it renames its first result into place."""

    stat_results: Mapping[str, os.stat_result]
    """The `lstat` of each file at the time of the ownership check, keyed by result name."""
    checksums: Mapping[str, Checksum]
    """The checksums of the files that panodepth wrote. Only `overwrite` deletes other files."""
    overwrite: bool


class ExistingResults:
    """The files at one task's result names, and the record of which files panodepth wrote."""

    def __init__(self, task: Task, overwrite: bool) -> None:
        self._task = task
        self._overwrite = overwrite
        self._stat_results = task.find_results()
        self._record = self._read_record()
        checksums = self._record.checksums if self._record else {}
        self._recorded = {name: checksums[name] for name in self._stat_results if name in checksums}

    def list_suffixes(self) -> list[str]:
        """Return the suffixes that the input has, or would have had without an interruption."""
        suffixes = {get_suffix(name) for name in self._recorded}
        if self._record:
            suffixes.update(self._record.pending_suffixes)
        return [suffix for suffix in FORMAT_SUFFIXES if suffix in suffixes]

    def is_up_to_date(self, provenance: Provenance, suffixes: Collection[str]) -> bool:
        """Whether the preview and all files of `suffixes` exist, and are from `provenance`."""
        record = self._record
        if self._overwrite or record is None or record.pending_suffixes:
            return False
        if record.provenance.content_digest != provenance.content_digest:
            return False
        if record.provenance.settings_digest != provenance.settings_digest:
            return False
        expected_suffixes = {PREVIEW_SUFFIX, *suffixes}
        names = [name for name in record.checksums if get_suffix(name) in expected_suffixes]
        if {get_suffix(name) for name in names} != expected_suffixes:
            return False
        return all(name in self._recorded and self._appears_unmodified(name) for name in names)

    def plan_replacement(self, provenance: Provenance, suffixes: Collection[str]) -> Replacement:
        """Select all earlier results, and other files that results with `suffixes` would replace.

        Raises:
            InputError: Without `overwrite`, if any of them is not an unmodified result of the
                same input.
        """
        if not self._overwrite:
            self._check_same_input(provenance)
        stat_results = {}
        checksums = {}
        for name, stat_result in self._stat_results.items():
            is_same_kind = is_frame(name) == self._task.is_video
            is_conflicting = name == PREVIEW_SUFFIX or (
                is_same_kind and get_suffix(name) in suffixes
            )
            if not is_conflicting and name not in self._recorded:
                continue
            stat_results[name] = stat_result
            checksum = self._verify_result(name)
            if checksum:
                checksums[name] = checksum
            elif not self._overwrite:
                raise InputError(self._describe_conflict(name), OVERWRITE_HINTS)
        return Replacement(stat_results, checksums, self._overwrite)

    def _read_record(self) -> ProvenanceRecord | None:
        journal_path = get_journal_path(self._task)
        preview_path = self._task.get_path(PREVIEW_SUFFIX)
        try:
            if journal_path.is_file():
                return read_journal(journal_path)
            if not preview_path.is_file():
                return None
            _, comment = split_comment(preview_path.read_bytes())
            stored = json.loads(comment)
            if "format_version" in stored:
                return parse_record(stored, preview_path)
            return migrate_record(stored, self._task, self._stat_results)
        except InputError:
            if self._overwrite:
                return None
            raise
        except KeyError, TypeError, ValueError:
            return None

    def _check_same_input(self, provenance: Provenance) -> None:
        """An input may have moved or changed, but not both."""
        if self._record is None or not self._recorded:
            return
        has_moved = self._record.provenance.path_digest != provenance.path_digest
        has_changed = self._record.provenance.content_digest != provenance.content_digest
        if has_moved and has_changed:
            path = self._task.get_path(next(iter(self._recorded)))
            reason = f"{self._task.input}: {path} is another input's result"
            raise InputError(reason, OVERWRITE_HINTS)

    def _appears_unmodified(self, name: str) -> bool:
        """Avoid reading a file that is no newer than the preview, which is written last.

        This is enough to skip an input, but not to delete a file.
        """
        path = self._task.get_path(name)
        if not path.is_file():
            return False
        expected = self._recorded[name]
        if expected.digest in (PRESUMED_UNMODIFIED, POSSIBLY_MODIFIED):
            return True  # a version 1 record, whose migration has compared the sizes
        if name != PREVIEW_SUFFIX:
            stat_result = path.stat()
            if stat_result.st_size != expected.size:
                return False
            if stat_result.st_mtime < self._stat_results[PREVIEW_SUFFIX].st_mtime:
                return True
        return compute_checksum(name, path) == expected

    def _verify_result(self, name: str) -> Checksum | None:
        """Return the file's checksum if panodepth wrote it and it is unmodified, else None."""
        # panodepth writes no symbolic links, so a link is the user's wherever it points.
        if name not in self._recorded or not stat.S_ISREG(self._stat_results[name].st_mode):
            return None
        actual = compute_checksum(name, self._task.get_path(name))
        expected = self._recorded[name]
        if actual.size == 0:  # as after a power failure; there is nothing to lose
            return actual
        if actual == expected or expected.digest == PRESUMED_UNMODIFIED:
            return actual
        return None

    def _describe_conflict(self, name: str) -> str:
        path = self._task.get_path(name)
        if name not in self._recorded:
            reason = f"panodepth did not write {path}"
        elif self._recorded[name].digest == POSSIBLY_MODIFIED:
            reason = f"{path} was modified or copied after an earlier release wrote it"
        else:
            reason = f"{path} was modified after panodepth wrote it"
        return f"{self._task.input}: {reason}; move it"
