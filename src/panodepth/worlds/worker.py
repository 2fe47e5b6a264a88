"""The unit of rendering work, one scene, and the local processes that execute it."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from ..datasets import rendered
from ..errors import InputError
from .assets.library import AssetLibrary
from .assets.sources import AssetSources
from .config import RenderConfig
from .views import render_scene


@dataclass(frozen=True)
class LibraryKey:
    """Identifies an `AssetLibrary`, which is too large to send to workers."""

    sources: AssetSources  # with absolute paths
    digests: tuple[str | None, ...]  # invalidates the cached library when the files change


@dataclass(frozen=True)
class SceneTask:
    """The samples of one scene that are missing from `directory`."""

    directory: Path  # absolute
    config: RenderConfig
    library_key: LibraryKey
    scene_index: int
    frame_indices: list[int]


@lru_cache(maxsize=1)
def load_library(key: LibraryKey) -> AssetLibrary:
    """Return the library, which each process loads only once."""
    collection = key.sources.load_assets()
    return AssetLibrary(
        meshes=collection.meshes,
        photos=collection.photos,
        skies=collection.skies,
        photographed_textures=collection.textures,
    )


def render_task(task: SceneTask) -> None:
    """Render the task's samples on one thread, and write their files."""
    first_sample_index = task.scene_index * task.config.frame_count
    with threadpool_limits(1):
        library = load_library(task.library_key)
        views = render_scene(library, task.config, task.scene_index, task.frame_indices)
        for view in views:
            sample_index = first_sample_index + view.metadata.frame_index
            rendered.write_sample(
                task.directory, sample_index, view.sample, view.metadata.to_json()
            )


@contextmanager
def render_in_processes(tasks: list[SceneTask], workers: int) -> Iterator[Iterator[None]]:
    """Render `tasks` during the block. Those that have not started by its end are canceled.

    Yields:
        An iterator, each step of which waits for the next task to finish.

    Raises:
        InputError: If a worker process dies.
    """
    load_library.cache_clear()  # Only the workers need it, so this process frees the memory.
    pool = ProcessPoolExecutor(
        workers, mp_context=multiprocessing.get_context("spawn"), initializer=_initialize_worker
    )
    try:
        yield pool.map(render_task, tasks)
    except BrokenProcessPool as error:
        raise InputError(
            "a render worker died, possibly out of memory; run again with fewer workers"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _initialize_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C then ends it without a traceback.
    logging.disable(logging.WARNING)  # The parent has already logged the unreadable assets.
    cv2.setNumThreads(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
