"""Training on a dataset while other processes render it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from ..datasets.rendered import list_finished_samples
from ..io.locking import lock_directory
from ..parallel import get_cpu_count
from ..worlds.assets.sources import AssetSources
from ..worlds.config import RenderConfig
from ..worlds.generate import DatasetGenerator
from .initial_model import WeightPaths
from .recipes import Recipe
from .run import DEFAULT_SAVE_SECONDS, TrainingRun

DATASET_DIRECTORY = "data"
GPU_BATCH_SIZE = 32
CPU_TRAINING_CORE_FRACTION = 0.5  # the other cores render
GPU_TRAINING_CORE_FRACTION = 0.25  # beside a GPU, these cores only load samples


def train_while_rendering(
    run_directory: Path,
    recipe: Recipe,
    sources: AssetSources,
    *,
    max_sample_count: int,
    start: WeightPaths = None,
    save_seconds: float = DEFAULT_SAVE_SECONDS,
) -> None:
    """Train as `train` does, on samples that are rendered into `run_directory/data` meanwhile.

    Raises:
        DirectoryLockedError: If another job is writing to `run_directory`.
        InputError: As `train` and `DatasetGenerator` do.
    """
    dataset_directory = run_directory / DATASET_DIRECTORY
    training_run = TrainingRun(
        directory=run_directory,
        recipe=recipe,
        training_data=[dataset_directory],
        start=start,
        save_seconds=save_seconds,
    )
    has_gpu = torch.cuda.is_available()
    core_fraction = GPU_TRAINING_CORE_FRACTION if has_gpu else CPU_TRAINING_CORE_FRACTION
    thread_count = max(1, int(get_cpu_count() * core_fraction))
    worker_count = max(1, get_cpu_count() - thread_count)
    config = RenderConfig(seed=recipe.seed, height=recipe.model.height)
    first_batch_size = min(max_sample_count, recipe.batch_size)
    with lock_directory(run_directory):
        generator = DatasetGenerator(dataset_directory, config, sources, max_sample_count)
        with generator.run_in_background(worker_count) as finished_scenes:
            while len(list_finished_samples(dataset_directory)) < first_batch_size:
                next(finished_scenes)
            with _limit_torch_threads(thread_count):
                training_run.execute()


def scale_batch_to_device(recipe: Recipe) -> Recipe:
    """Return `recipe` with `GPU_BATCH_SIZE` if there is a GPU."""
    return recipe.scale_batch(GPU_BATCH_SIZE) if torch.cuda.is_available() else recipe


@contextmanager
def _limit_torch_threads(thread_count: int) -> Iterator[None]:
    previous_count = torch.get_num_threads()
    torch.set_num_threads(thread_count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
