"""SHA-256 digests of bytes and files, as hexadecimal text.

`length` is the number of hexadecimal digits to keep. Stored digests depend on it.
"""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

DEFAULT_DIGEST_LENGTH = 32
FULL_DIGEST_LENGTH = 64
CHUNK_BYTES = 2**20


def compute_digest(content: bytes, *, length: int = DEFAULT_DIGEST_LENGTH) -> str:
    return hashlib.sha256(content).hexdigest()[:length]


def compute_file_digest(
    path: Path,
    *,
    length: int = DEFAULT_DIGEST_LENGTH,
    check_canceled: Callable[[], None] | None = None,
) -> str:
    """Return the digest of the file's content.

    `check_canceled` is called once per chunk, and may raise an exception to abort a long read.
    """
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            if check_canceled:
                check_canceled()
            hasher.update(chunk)
    return hasher.hexdigest()[:length]


def compute_combined_digest(paths: Iterable[Path], *, length: int = DEFAULT_DIGEST_LENGTH) -> str:
    """Return one digest of the files' contents, which depends on order but not on names."""
    file_digests = [compute_file_digest(path, length=FULL_DIGEST_LENGTH) for path in paths]
    return compute_digest(bytes.fromhex("".join(file_digests)), length=length)
