"""`panodepth predict`"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from ..batch.job import BatchJob, predict_many
from ..batch.outcome import STATUSES, Outcome
from ..errors import InputError, describe_error
from ..exporters.formats import FORMAT_NAMES, list_format_suffixes
from ..progress import track_progress
from .flags import format_flag
from .options import add_ray_option, make_number_parser
from .output import escape_control_characters, print_error
from .prediction_options import add_model_options, add_prediction_options, get_prediction_options


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = "Writes depth and normals as EXR, and a preview. Run it again to resume."
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="images, videos or directories"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="output directory (default: the working directory)",
    )
    parser.add_argument(
        "--format",
        type=_parse_formats,
        default=[],
        help=f"additional formats, comma-separated, from {','.join(FORMAT_NAMES)}",
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="predict every input again, and replace any file that has a result's name",
    )
    parser.add_argument(
        "--png-scale",
        type=float,
        metavar="UNITS",
        help="stored units per meter in all depth PNGs; 1000 is millimeters",
    )
    parser.add_argument(
        "--every",
        type=make_number_parser(1),
        default=1,
        metavar="N",
        help="predict for one video frame in N",
    )
    parser.add_argument(
        "--workers", type=make_number_parser(1), help="number of inputs to process concurrently"
    )
    add_ray_option(parser)
    add_model_options(parser)
    add_prediction_options(parser)
    return parser


def run(options: Namespace) -> int:
    job = predict_many(
        options.inputs,
        options.output,
        formats=options.format,
        model=options.model,
        device=options.device,
        workers=options.workers,
        ray=options.ray,
        overwrite=options.overwrite,
        every=options.every,
        png_scale=options.png_scale,
        format_parameter=format_flag,
        **get_prediction_options(options),
    )
    with closing(job):  # On Ctrl+C, this stops the workers.
        status_counts = _run_job(job)
    return 1 if status_counts["failed"] else 0


def _parse_formats(text: str) -> list[str]:
    format_names = [name.strip().lower() for name in text.split(",")]
    try:
        list_format_suffixes(format_names)
    except InputError as error:
        raise ArgumentTypeError(describe_error(error, format_flag)) from error
    return format_names


def _run_job(job: BatchJob) -> Counter[str]:
    """Print each error, and either each output path or, with a report, progress and a summary."""
    outcomes: Iterable[Outcome] = track_progress(job, "Predicting") if job.report else job
    status_counts: Counter[str] = Counter()
    for outcome in outcomes:
        status_counts[outcome.status] += 1
        error_message = outcome.format_error(format_flag)
        if error_message:
            print_error(error_message)
        elif not job.report:
            for path in outcome.outputs:
                print(escape_control_characters(str(path)))
    if job.report:
        summary = ", ".join(f"{status_counts[status]} {status}" for status in STATUSES)
        print(f"{summary}; see {escape_control_characters(str(job.report))}")
    return status_counts
