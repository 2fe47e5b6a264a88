"""Rendering a data set: deterministic, parallel and resumable."""

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ..datasets import rendered
from ..datasets.contact_sheet import write_contact_sheet
from ..errors import InputError
from ..io.atomic import find_temporary_files
from ..io.locking import DIRECTORY_LOCK, lock_directory
from ..parallel import get_cpu_count, map_with_workers
from ..progress import track_progress
from .assets.sources import AssetSources
from .config import PRESETS, RenderConfig, check_integer
from .worker import LibraryKey, SceneTask, load_library, render_in_processes, render_task

GENERATOR_VERSION = 3  # incremented by every change to the scenes that a seed gives


def render_dataset(
    directory: str | os.PathLike[str],
    config: RenderConfig | None = None,
    sources: AssetSources | None = None,
    *,
    count: int = PRESETS["default"].count,
    validation_count: int = 0,
    test_count: int = 0,
    limit: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
) -> None:
    """Render the samples that are missing from a data set, and a contact sheet for each split.

    Args:
        directory: Where to write. With several splits, each gets a subdirectory of its name.
        config: The options. Its `split` is replaced by that of each count.
        sources: External assets. By default, all assets are procedural.
        count: The number of samples in the training split.
        validation_count: The number in the validation split.
        test_count: The number in the test split.
        limit: Render only this many samples of each split. The manifests record the full counts.
        workers: The number of local processes; by default, one for each core. With more than one,
            a script must make this call under `if __name__ == "__main__":`.
        ray: The address of a Ray cluster, "auto", or "local" for processes that are restarted if
            they die.

    Raises:
        ParameterError: If a number is out of range.
        DirectoryLockedError: If another job is writing to `directory`.
        InputError: If a source is unusable, or `directory` holds other files, or a data set that
            these arguments do not reproduce.
    """
    check_integer("count", count, minimum=1)
    check_integer("validation_count", validation_count, minimum=0)
    check_integer("test_count", test_count, minimum=0)
    if limit is not None:
        check_integer("limit", limit, minimum=1)
    if workers is None:
        workers = get_cpu_count()
    check_integer("workers", workers, minimum=1)

    directory = Path(directory)
    has_splits = validation_count > 0 or test_count > 0
    counts_by_split = {"train": count, "validation": validation_count, "test": test_count}
    with ExitStack() as stack:
        if has_splits:  # Each generator locks only its own subdirectory.
            stack.enter_context(lock_directory(directory))
            if (directory / rendered.MANIFEST_FILE).exists():
                raise InputError(
                    f"{directory}: holds a data set without splits; use a new directory"
                )
        for split, split_count in counts_by_split.items():
            if split_count == 0:
                continue
            generator = DatasetGenerator(
                directory=directory / split if has_splits else directory,
                config=replace(config or RenderConfig(), split=split),
                sources=sources or AssetSources(),
                count=split_count,
                limit=limit,
            )
            generator.run(workers, ray, with_contact_sheet=True)


@dataclass(frozen=True)
class DatasetGenerator:
    """Renders one split. A sample depends only on `config`, the assets and its own index.

    Attributes:
        directory: New, empty, or a data set with the same `config` and assets.
        count: The number of samples that `directory` is to hold. It never loses any.
        limit: If given, only this many of the first samples are rendered.
    """

    directory: Path
    config: RenderConfig
    sources: AssetSources
    count: int
    limit: int | None = None

    def run(
        self, workers: int, ray: str | None = None, *, with_contact_sheet: bool = False
    ) -> None:
        """Render the missing samples, and show the progress. See `render_dataset`."""
        with self.prepare_directory() as tasks:
            if tasks:
                label = f"Rendering {self.config.split}"
                # `closing` stops the workers before an exception releases the lock.
                with closing(_render_tasks(tasks, workers, ray)) as completions:
                    for _ in track_progress(completions, label, total=len(tasks)):
                        pass
                self._delete_temporary_files()  # of workers that died, and were replaced
            if with_contact_sheet:
                write_contact_sheet(self.directory)

    @contextmanager
    def run_in_background(self, workers: int) -> Iterator[Iterator[None]]:
        """Render in other processes until the block ends.

        Yields:
            An iterator, each step of which waits for the next scene to be written.
        """
        with self.prepare_directory() as tasks, render_in_processes(tasks, workers) as completions:
            yield completions

    @contextmanager
    def prepare_directory(self) -> Iterator[list[SceneTask]]:
        """Lock the directory for the block, write its manifest, and yield the remaining work.

        Raises:
            DirectoryLockedError: If another job is writing to the directory.
            InputError: If a source is unusable, or the directory cannot be resumed. Nothing in it
                is changed then.
        """
        sources = self.sources.to_absolute()
        digests = sources.compute_digests()
        settings = self.config.to_manifest_entries() | digests
        library_key = LibraryKey(sources, tuple(digests.values()))
        with lock_directory(self.directory):
            generator_version = GENERATOR_VERSION
            total_count = self.count
            if self._has_content():
                manifest = rendered.read_manifest(self.directory)
                self._check_settings(manifest, settings)
                generator_version = manifest["generator"]
                total_count = max(self.count, manifest["count"])
            tasks = self._list_tasks(min(total_count, self.limit or self.count), library_key)
            if tasks and generator_version != GENERATOR_VERSION:
                raise InputError(
                    f"{self.directory}: has generator version {generator_version}, whose seeds give"
                    f" other scenes than version {GENERATOR_VERSION}; render the rest into a new"
                    " directory, and train on both"
                )
            mesh_credits = load_library(library_key).list_credits()

            self._delete_temporary_files()  # of a job that was killed
            rendered.write_manifest(
                self.directory,
                {
                    "generator": generator_version,
                    **settings,
                    "count": total_count,
                    "credits": mesh_credits,
                },
            )
            yield tasks

    def _has_content(self) -> bool:
        ignored_paths = {self.directory / DIRECTORY_LOCK, *find_temporary_files(self.directory)}
        return any(path not in ignored_paths for path in self.directory.iterdir())

    def _check_settings(self, manifest: dict[str, Any], settings: dict[str, Any]) -> None:
        for key, requested in settings.items():
            stored = manifest.get(key)  # A key that an older manifest lacks had the value None.
            if stored != requested:
                raise InputError(
                    f"{self.directory}: was rendered with another {key} value ({stored!r}, not "
                    f"{requested!r}); use a new directory"
                )

    def _list_tasks(self, sample_count: int, library_key: LibraryKey) -> list[SceneTask]:
        """Group the missing samples among the first `sample_count` by scene."""
        finished_indices = set(rendered.list_finished_samples(self.directory))
        missing_indices = [index for index in range(sample_count) if index not in finished_indices]
        frame_count = self.config.frame_count
        directory = self.directory.absolute()
        return [
            SceneTask(
                directory=directory,
                config=self.config,
                library_key=library_key,
                scene_index=scene_index,
                frame_indices=[index % frame_count for index in indices],
            )
            for scene_index, indices in groupby(missing_indices, lambda index: index // frame_count)
        ]

    def _delete_temporary_files(self) -> None:
        for path in find_temporary_files(self.directory):
            path.unlink()


def _render_tasks(tasks: list[SceneTask], workers: int, ray: str | None) -> Generator[None]:
    """Yield once for each finished task."""
    if ray:
        yield from map_with_workers(render_task, tasks, ray, workers=workers)
    elif workers == 1:
        yield from map(render_task, tasks)
    else:
        with render_in_processes(tasks, workers) as completions:
            yield from completions
