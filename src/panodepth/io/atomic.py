"""Atomic file writes: a reader sees the previous file or the complete new file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

TOKEN_BYTES = 6  # random bytes in the name of a temporary file


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a hidden temporary path, which replaces `path` if the block raises no exception.

    Raises:
        OSError: If the file cannot be written. The error names `path`, not the temporary path.
    """
    token = os.urandom(TOKEN_BYTES).hex()
    temporary_path = path.with_name(f".{token}.partial{path.suffix.lower()}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    except OSError as error:
        if str(error.filename) == str(temporary_path):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            temporary_path.unlink()


def find_temporary_files(directory: Path) -> list[Path]:
    """Return the files of `write_atomically` calls that are in progress or were killed."""
    token_pattern = "[0-9a-f]" * (2 * TOKEN_BYTES)
    return list(directory.glob(f".{token_pattern}.partial.*"))
