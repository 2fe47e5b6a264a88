"""Uploads and downloads, which viser passes as bytes."""

import io
import tempfile
from pathlib import Path

from ..exporters.formats import EXPORTERS
from ..inference.result import Result


def open_upload(file_name: str, content: bytes) -> io.BytesIO:
    """Return `content` as a stream that error messages call `file_name`."""
    stream = io.BytesIO(content)
    stream.name = file_name
    return stream


def export_to_bytes(result: Result, suffix: str) -> bytes:
    """Return the content of the file that the exporter of `suffix` writes."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "download"
        EXPORTERS[suffix].write(result.to_export_source(), path)
        return path.read_bytes()
