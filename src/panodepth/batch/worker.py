"""Processing one task, from its input file to its results, in a thread or a worker process."""

import errno
import itertools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from ..exporters.formats import EXPORTERS, PREVIEW_SUFFIX
from ..inference.model import Model
from ..inference.options import Options
from ..io.hashing import compute_digest, compute_file_digest
from ..io.image import count_pixels
from ..io.video import read_frames
from ..loading import load
from .outcome import Outcome
from .ownership import ExistingResults
from .provenance import Provenance
from .tasks import FRAMES_SUFFIX, Task
from .transaction import Transaction
from .writer import save_image_results, save_video_results

# An image with more pixels needs gigabytes, so a process predicts for only one at a time.
LARGE_IMAGE_PIXELS = 40_000_000
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT)

_model_lock = threading.Lock()
_large_image_lock = threading.Lock()


def get_shared_model(path: Path, device: str, thread_count: int) -> Model:
    """Return the model, which is loaded once in each process, and again if its file changes."""
    with _model_lock:
        return _load_cached_model(path, device, thread_count, mtime_ns=path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load_cached_model(path: Path, device: str, thread_count: int, *, mtime_ns: int) -> Model:
    """`mtime_ns` is only a part of the cache key."""
    return load(path, device, thread_count)


@dataclass(frozen=True)
class Worker:
    """A picklable function from a task to its outcome."""

    model_path: Path
    device: str
    thread_count: int
    options: Options
    frame_stride: int
    suffixes: tuple[str, ...]
    png_scale: float | None
    overwrite: bool
    settings_digest: str
    """A digest of the model and of every option that affects a result."""

    @property
    def model(self) -> Model:
        return get_shared_model(self.model_path, self.device, self.thread_count)

    def __call__(self, task: Task, cancel_event: threading.Event | None = None) -> Outcome:
        """Return the outcome, also for a failure. Only a full disk raises, to stop the job.

        Once `cancel_event` is set, the task fails before its next image or frame is written.
        """

        def check_canceled() -> None:
            if cancel_event and cancel_event.is_set():
                raise CancelledError

        try:
            return self._run(task, check_canceled)
        except Exception as error:
            if isinstance(error, OSError) and error.errno in DISK_FULL_ERRNOS:
                raise OSError(error.errno, error.strerror, task.stem) from error
            return Outcome.from_error(Path(task.input), error)

    def _run(self, task: Task, check_canceled: Callable[[], None]) -> Outcome:
        if task.error:
            raise task.error
        input_path = Path(task.input)
        if input_path.exists() and not input_path.is_file():
            raise InputError(f"{input_path}: not a regular file")
        # An invalid file fails here, before all of it is read for its digest.
        pixel_count = _count_input_pixels(task)
        provenance = Provenance(
            path_digest=compute_digest(os.fsencode(input_path.resolve())),
            content_digest=compute_file_digest(input_path, check_canceled=check_canceled),
            settings_digest=self.settings_digest,
        )
        existing = ExistingResults(task, self.overwrite)
        suffixes = self._select_suffixes([*self.suffixes, *existing.list_suffixes()])
        output_names = [FRAMES_SUFFIX] if task.is_video else suffixes
        outputs = tuple(task.get_path(name) for name in [*output_names, PREVIEW_SUFFIX])
        if existing.is_up_to_date(provenance, self._select_suffixes(self.suffixes)):
            return Outcome(input_path, "skipped", outputs)

        replacement = existing.plan_replacement(provenance, suffixes)
        transaction = Transaction(task, provenance, suffixes, replacement)
        with _large_image_lock if pixel_count > LARGE_IMAGE_PIXELS else nullcontext():
            check_canceled()
            self._predict_and_save(transaction, check_canceled)
        return Outcome(input_path, "done", outputs)

    def _select_suffixes(self, suffixes: Iterable[str]) -> list[str]:
        """Return `suffixes` without duplicates, and without maps that the model has no head for."""
        missing_maps = self.model.network.missing_outputs
        unique_suffixes = dict.fromkeys(suffixes)
        return [
            suffix
            for suffix in unique_suffixes
            if EXPORTERS[suffix].required_map not in missing_maps
        ]

    def _predict_and_save(
        self, transaction: Transaction, check_canceled: Callable[[], None]
    ) -> None:
        input_path = Path(transaction.task.input)
        options = vars(self.options)  # `Model.predict` takes the fields of `Options` as keywords.
        if transaction.task.is_video:
            results = self.model.predict_video(input_path, every=self.frame_stride, **options)
            frames = zip(itertools.count(step=self.frame_stride), results)
            save_video_results(
                frames, transaction, png_scale=self.png_scale, check_canceled=check_canceled
            )
        else:
            result = self.model.predict(input_path, **options)
            check_canceled()
            save_image_results(result, transaction, self.png_scale)


def _count_input_pixels(task: Task) -> int:
    if not task.is_video:
        return count_pixels(Path(task.input))
    height, width, _ = next(read_frames(Path(task.input))).rgb.shape
    return height * width
