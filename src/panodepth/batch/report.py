"""The report of a job: one line of JSON for each input."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, ParameterFormatter
from .hints import OVERWRITE_HINTS
from .outcome import STATUSES, Outcome

REPORT_NAME = "panodepth-report.jsonl"
ROW_KEYS = ["input", "status", "outputs", "error"]
LINE_PREFIX = b'{"input": "'


@dataclass(frozen=True)
class Report:
    path: Path
    format_parameter: ParameterFormatter

    def start(self, overwrite: bool) -> None:
        """Replace the report of an earlier job with an empty file.

        Raises:
            InputError: Without `overwrite`, if `path` is anything but such a report.
        """
        if not overwrite and os.path.lexists(self.path) and not _is_report(self.path):
            reason = f"{self.path}: not a report as panodepth wrote it; move it"
            raise InputError(reason, OVERWRITE_HINTS)
        self.path.unlink(missing_ok=True)
        self.path.touch(exist_ok=False)

    def append(self, outcome: Outcome) -> None:
        """Append a complete line or, if the disk is full, nothing."""
        row = {
            "input": str(outcome.input),
            "status": outcome.status,
            "outputs": [str(output) for output in outcome.outputs],
            "error": outcome.format_error(self.format_parameter),
        }
        previous_size = self.path.stat().st_size
        try:
            with self.path.open("ab") as file:
                file.write(json.dumps(row).encode() + b"\n")
        except OSError as error:
            os.truncate(self.path, previous_size)
            raise OSError(error.errno, error.strerror, str(self.path)) from error


def _is_report(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return all(_is_report_line(line) for line in file)


def _is_report_line(line: bytes) -> bool:
    try:
        row = json.loads(line)
    except ValueError:
        # A job that was killed in the middle of a write leaves a truncated last line.
        return not line.endswith(b"\n") and LINE_PREFIX.startswith(line[: len(LINE_PREFIX)])
    return isinstance(row, dict) and list(row) == ROW_KEYS and row["status"] in STATUSES
