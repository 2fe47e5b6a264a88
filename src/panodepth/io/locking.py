"""Exclusive locks on output directories, so that two jobs never write to the same directory.

The locks are the operating system's, so they are released when their process exits or is killed.
A job can write to thousands of directories, so it locks only the topmost. It then checks that no
other job has locked a directory below that one, or an entire tree above it.
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import InputError

DIRECTORY_LOCK = ".panodepth.lock"  # the job writes to this directory
TREE_LOCK = ".panodepth-tree.lock"  # the job writes to its subdirectories too
# A job that only checks a lock holds it for an instant, which must not stop a third job.
ATTEMPT_COUNT = 5
RETRY_SECONDS = 0.02


class DirectoryLockedError(InputError):
    """Another job, in this process or another, is writing to the directory."""


@contextmanager
def lock_directory(path: Path, subdirectories: Iterable[Path] = ()) -> Iterator[None]:
    """Lock the directory `path` for the duration of the block. The lock is not reentrant.

    The directory is created if necessary, and removed again if it is still empty after the block.
    During the block, it holds the hidden file `DIRECTORY_LOCK`.

    Args:
        path: The directory to lock.
        subdirectories: Directories within `path` that the caller also writes to.

    Raises:
        DirectoryLockedError: If another job has locked any of these directories.
    """
    real_directories = _resolve_directories(path, subdirectories)
    # A symbolic link can point outside `path`, to the top of another tree.
    roots = {
        directory
        for directory in real_directories
        if real_directories.isdisjoint(directory.parents)
    }
    descendants = real_directories - roots
    with ExitStack() as stack:
        for root in sorted(roots):
            stack.enter_context(_hold_lock(root / DIRECTORY_LOCK))
            if any(descendant.is_relative_to(root) for descendant in descendants):
                stack.enter_context(_hold_lock(root / TREE_LOCK))
            for ancestor in root.parents:
                _check_unlocked(ancestor / TREE_LOCK)
        for descendant in descendants:
            _check_unlocked(descendant / DIRECTORY_LOCK)
        yield


def _resolve_directories(root: Path, subdirectories: Iterable[Path]) -> set[Path]:
    """Return the real paths of the arguments, and of the directories between them."""
    relative_paths = {Path()}
    for subdirectory in subdirectories:
        relative_path = subdirectory.relative_to(root)
        relative_paths.update([relative_path, *relative_path.parents])
    return {(root / path).resolve() for path in relative_paths}


def _check_unlocked(path: Path) -> None:
    """Raise if another job holds the lock at `path`. Delete a lock file that a killed job left."""
    with suppress(PermissionError):  # Another user owns the directory.
        if path.is_file():
            with _hold_lock(path):
                pass


@contextmanager
def _hold_lock(path: Path) -> Iterator[None]:
    """Leave neither the lock file, nor an empty directory that was created for it."""
    new_directories = [directory for directory in path.parents if not directory.exists()]
    descriptor = _acquire_lock(path)
    try:
        yield
    finally:
        _release_lock(descriptor, path)
        with suppress(OSError):
            for directory in new_directories:
                directory.rmdir()


def _acquire_lock(path: Path) -> int:
    """Return the descriptor of the locked file."""
    for _ in range(ATTEMPT_COUNT):
        with ExitStack() as stack, suppress(FileNotFoundError):
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
            stack.callback(os.close, descriptor)
            # The previous holder may have deleted the file between `open` and the lock.
            if _try_lock(descriptor) and os.path.samestat(os.fstat(descriptor), path.stat()):
                stack.pop_all()
                return descriptor
        time.sleep(RETRY_SECONDS)
    raise DirectoryLockedError(
        f"{path.parent}: another panodepth job is writing to this directory; "
        "wait for it to end, or use another output directory"
    )


if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def _release_lock(descriptor: int, path: Path) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        os.close(descriptor)
        with suppress(OSError):  # Windows deletes no file that another job has open
            path.unlink()

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _release_lock(descriptor: int, path: Path) -> None:
        with suppress(OSError):
            path.unlink()  # before unlocking, so that the next holder's file is never deleted
        os.close(descriptor)
