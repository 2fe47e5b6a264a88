"""`predict_many`: prediction for many inputs, in parallel and resumable."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, ParameterError, ParameterFormatter, format_python_parameter
from ..exporters.formats import list_format_suffixes
from ..inference.options import Options
from ..io.png import check_png_scale
from ..parallel import get_cpu_count
from ..runtime.pretrained import resolve_model_path
from .discovery import list_tasks
from .outcome import Outcome
from .report import REPORT_NAME, Report
from .runner import BatchRunner
from .settings import compute_settings_digest
from .worker import Worker, get_shared_model

DEFAULT_MAX_WORKERS = 4  # bounds memory, because each worker can hold a large panorama's maps

type StrPath = str | os.PathLike[str]


class BatchJob(Iterator[Outcome]):
    """A job that runs as it is iterated. `len` is its number of inputs.

    Attributes:
        report: The path of the JSON Lines report, or None if no input is a directory.
    """

    def __init__(self, runner: BatchRunner) -> None:
        self.report = runner.report.path if runner.report else None
        self._task_count = len(runner.tasks)
        self._remaining_count = len(runner.tasks)
        # The generator has no reference to `self`, so a job that is dropped is closed at once.
        self._outcomes = runner.run()

    def __len__(self) -> int:
        return self._task_count

    def __next__(self) -> Outcome:
        outcome = next(self._outcomes)
        self._remaining_count -= 1
        if self._remaining_count == 0:
            next(self._outcomes, None)  # Release the lock, even if the caller stops iterating here.
        return outcome

    def close(self) -> None:
        """Stop the job after the current images and frames, and unlock its output directory."""
        self._outcomes.close()


def predict_many(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    formats: Iterable[str] = (),
    *,
    model: StrPath | None = None,
    device: str = "cpu",
    workers: int | None = None,
    ray: str | None = None,
    overwrite: bool = False,
    every: int = 1,
    png_scale: float | None = None,
    format_parameter: ParameterFormatter = format_python_parameter,
    **options: Any,
) -> BatchJob:
    """Create a job that predicts for each input, and skips those whose results are up to date.

    Args:
        inputs: Images, videos, and directories of them.
        output: The output directory. It mirrors the tree of each input directory.
        formats: Formats to write besides the EXR maps and the preview, such as "ply".
        model: A pretrained model's name, a model file or a checkpoint. The default is "small".
        device: "cpu" or "cuda".
        workers: The number of inputs to process concurrently.
        ray: "local" for worker processes, or "auto" or an address for a Ray cluster. The default
            is threads.
        overwrite: Predict every input again, and replace any file that has a result's name.
        every: Predict for one video frame in `every`.
        png_scale: The stored units per meter, in all depth PNGs.
        format_parameter: Spells parameters in the report's errors, as the command line needs.
        **options: The fields of `panodepth.Options`. `mask` must be a path.

    Returns:
        An iterator over one `Outcome` for each input, in order. Nothing is written until it is
        iterated. A failed input does not stop it, but it raises `OSError` if the disk is full, and
        `InputError` if another job is writing to `output`.

    Raises:
        InputError: If an option or the model is invalid, an input directory has no images or
            videos, or a result would replace an input or the result of another named input.
    """
    input_paths = _list_input_paths(inputs)
    output_directory = Path(output)
    if ray:  # Ray workers have other working directories.
        input_paths = [path.absolute() for path in input_paths]
        output_directory = output_directory.absolute()
    check_png_scale(png_scale)
    suffixes = list_format_suffixes([formats] if isinstance(formats, str) else formats)
    model_path = resolve_model_path(model).absolute()
    prediction_options = _make_mask_absolute(Options(**options))

    protected_paths = _list_protected_paths(model_path, prediction_options)
    tasks = list_tasks(input_paths, output_directory, protected_paths)
    _check_files_exist(protected_paths)

    if ray:
        worker_count = workers
        thread_count = 1
    else:
        worker_count = _choose_thread_worker_count(workers, task_count=len(tasks))
        thread_count = max(1, get_cpu_count() // worker_count)
    # Load the model now, so that a damaged file fails once and not per input. With remote
    # GPUs, this process may be unable to load it.
    if not (ray and device == "cuda"):
        get_shared_model(model_path, device, thread_count)
    worker = Worker(
        model_path=model_path,
        device=device,
        thread_count=thread_count,
        options=prediction_options,
        frame_stride=every,
        suffixes=suffixes,
        png_scale=png_scale,
        overwrite=overwrite,
        settings_digest=compute_settings_digest(
            model_path, prediction_options, every=every, png_scale=png_scale
        ),
    )

    report = None
    if any(path.is_dir() for path in input_paths):
        report = Report(output_directory / REPORT_NAME, format_parameter)
    runner = BatchRunner(
        worker=worker,
        tasks=tasks,
        output_directory=output_directory,
        report=report,
        ray_address=ray,
        worker_count=worker_count,
    )
    return BatchJob(runner)


def _list_input_paths(inputs: StrPath | Iterable[StrPath]) -> list[Path]:
    if isinstance(inputs, str | os.PathLike):
        return [Path(inputs)]
    return [Path(path) for path in inputs]


def _make_mask_absolute(options: Options) -> Options:
    if options.mask is None:
        return options
    if not isinstance(options.mask, str | os.PathLike):
        raise ParameterError("mask", type(options.mask), expected="the path of a file, in a job")
    return replace(options, mask=Path(options.mask).absolute())


def _list_protected_paths(model_path: Path, options: Options) -> list[Path]:
    """Return the files that the job reads besides its inputs."""
    if isinstance(options.mask, Path):
        return [model_path, options.mask]
    return [model_path]


def _check_files_exist(paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path}: no such file")


def _choose_thread_worker_count(requested_count: int | None, task_count: int) -> int:
    max_count = requested_count or min(get_cpu_count(), DEFAULT_MAX_WORKERS)
    return min(max_count, max(task_count, 1))
