"""Replacing an input's results so that old and new files never exist together."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from ..errors import InputError
from ..exporters.formats import PREVIEW_SUFFIX
from ..io.atomic import write_atomically
from ..io.jpeg_comment import insert_comment
from .hints import OVERWRITE_HINTS
from .journal import append_to_journal, get_journal_path, start_journal
from .ownership import Replacement
from .provenance import Checksum, Provenance, ProvenanceRecord, compute_checksum, serialize_record
from .tasks import Task

type FileWriter = Callable[[Path], object]


class Transaction:
    """Writes one input's results, in one or more calls of `write_files`.

    The first call starts the journal and deletes all earlier results, but only after its own files
    are complete under temporary names. Every file is in the journal before it is renamed. The last
    call stores the record in the preview, and deletes the journal.
    """

    def __init__(
        self, task: Task, provenance: Provenance, suffixes: Sequence[str], replacement: Replacement
    ) -> None:
        self.task = task
        self.suffixes = tuple(suffixes)
        self._provenance = provenance
        self._replacement = replacement
        self._journal_path = get_journal_path(task)
        self._checksums: dict[str, Checksum] = {}

    def write_files(self, writers: Mapping[str, FileWriter], *, is_last: bool = False) -> None:
        """Call each writer, in parallel, with a temporary path for its result name.

        Args:
            writers: The function that writes each file, keyed by result name.
            is_last: Whether this call completes the transaction. If true, `writers` must include
                the preview.

        Raises:
            InputError: If another program has created or modified one of the files, and
                `overwrite` is false. The call then deletes and replaces nothing.
        """
        is_first_call = not self._checksums
        # The stack renames in reverse order, so the preview is renamed last.
        names_preview_first = sorted(writers, key=lambda name: name != PREVIEW_SUFFIX)
        with ExitStack() as stack:
            temporary_paths = {}
            for name in names_preview_first:
                path = self.task.get_path(name)
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary_paths[name] = stack.enter_context(write_atomically(path))

            def write_file(name: str) -> Checksum:
                writers[name](temporary_paths[name])
                return compute_checksum(name, temporary_paths[name])

            with ThreadPoolExecutor(len(writers)) as pool:
                checksums = dict(zip(writers, pool.map(write_file, writers), strict=True))
            if is_last:
                self._add_record(temporary_paths[PREVIEW_SUFFIX], self._checksums | checksums)
            if not self._replacement.overwrite:
                self._check_conflicts(set(writers), is_first_call=is_first_call)
            if is_first_call:
                self._delete_earlier_results()
            append_to_journal(self._journal_path, checksums)
            self._checksums |= checksums
        if is_last:
            self._journal_path.unlink()

    def _add_record(self, preview_path: Path, checksums: Mapping[str, Checksum]) -> None:
        record = ProvenanceRecord(self._provenance, checksums)
        comment = json.dumps(serialize_record(record), separators=(",", ":")).encode()
        preview_path.write_bytes(insert_comment(preview_path.read_bytes(), comment))

    def _delete_earlier_results(self) -> None:
        record = ProvenanceRecord(self._provenance, self._replacement.checksums, self.suffixes)
        start_journal(self._journal_path, record)
        for name in self._replacement.stat_results:
            self.task.get_path(name).unlink(missing_ok=True)

    def _check_conflicts(self, names: set[str], *, is_first_call: bool) -> None:
        """Raise `InputError` if writing `names` would delete or replace another program's data."""
        earlier_results = self._replacement.stat_results if is_first_call else {}
        for name, stat_result in earlier_results.items():
            with suppress(FileNotFoundError):
                if self.task.get_path(name).lstat().st_mtime_ns != stat_result.st_mtime_ns:
                    raise self._create_conflict_error(name)
        for name in sorted(names.difference(earlier_results)):
            self._check_destination(name)

    def _check_destination(self, name: str) -> None:
        """Raise `InputError` if the file `name` exists and is not as this transaction wrote it."""
        path = self.task.get_path(name)
        if not os.path.lexists(path):
            return
        if name not in self._checksums or compute_checksum(name, path) != self._checksums[name]:
            raise self._create_conflict_error(name)

    def _create_conflict_error(self, name: str) -> InputError:
        reason = f"another program wrote {self.task.get_path(name)} during the run"
        return InputError(f"{self.task.input}: {reason}; move it", OVERWRITE_HINTS)
