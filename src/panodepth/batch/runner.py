"""Running a job's tasks in parallel, under the lock on its output directory."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..exporters.formats import PREVIEW_SUFFIX
from ..io.atomic import find_temporary_files
from ..io.locking import lock_directory
from ..parallel import PENDING_ITEMS_PER_WORKER, map_with_workers
from .outcome import Outcome
from .report import Report
from .tasks import FRAMES_SUFFIX, Task
from .worker import Worker


@dataclass(frozen=True)
class BatchRunner:
    worker: Worker
    tasks: Sequence[Task]
    output_directory: Path
    report: Report | None
    ray_address: str | None
    worker_count: int | None
    """None selects the default of `map_with_workers`."""

    def run(self) -> Generator[Outcome]:
        """Yield each task's outcome. Closing the generator stops the work and releases the lock."""
        valid_tasks = [task for task in self.tasks if not task.error]
        directories = {task.get_path(PREVIEW_SUFFIX).parent for task in valid_tasks}
        frames_directories = {task.get_path(FRAMES_SUFFIX) for task in valid_tasks if task.is_video}
        with lock_directory(self.output_directory, directories):
            if self.report:
                self.report.start(self.worker.overwrite)
            # Temporary files are deleted before any work, because they may have filled the disk.
            _delete_temporary_files(directories | frames_directories)
            with closing(self._map_tasks()) as outcomes:
                for outcome in outcomes:
                    if self.report:
                        self.report.append(outcome)
                    yield outcome
            if self.ray_address:  # Workers that died may have left temporary files.
                _delete_temporary_files(directories | frames_directories)

    def _map_tasks(self) -> Generator[Outcome]:
        if self.ray_address:
            yield from map_with_workers(
                self.worker,
                self.tasks,
                self.ray_address,
                get_fallback=_create_worker_died_outcome,
                workers=self.worker_count,
                use_gpu=self.worker.device == "cuda",
            )
        else:
            cancel_event = threading.Event()
            run_task = partial(self.worker, cancel_event=cancel_event)
            thread_count = self.worker_count or 1
            pool = ThreadPoolExecutor(thread_count)
            try:
                buffer_size = PENDING_ITEMS_PER_WORKER * thread_count
                yield from pool.map(run_task, self.tasks, buffersize=buffer_size)
            finally:
                cancel_event.set()  # first, because the shutdown waits for the running tasks
                pool.shutdown(cancel_futures=True)


def _delete_temporary_files(directories: set[Path]) -> None:
    """Delete the incomplete files of a run or a worker that was killed."""
    for directory in directories:
        for path in find_temporary_files(directory):
            path.unlink(missing_ok=True)


def _create_worker_died_outcome(task: Task) -> Outcome:
    error = InputError(f"{task.input}: its worker died in every attempt, possibly out of memory")
    return Outcome.from_error(Path(task.input), error)
