"""`panodepth experiment`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..evaluation.metrics import Metrics
from ..evaluation.report import format_markdown_table
from ..experiments import adjacency_cache
from ..experiments.comparisons import COMPARISONS
from ..io.text import write_json
from ..parallel import get_cpu_count
from .options import MAX_SAMPLE_COUNT, make_number_parser, parse_worker_count
from .recipes import SIZE_OPTIONS, FieldOption, add_field_options, get_field_values
from .sources import add_source_options, make_asset_sources

CACHE_EXPERIMENT = "cache"
# The fields are those of `Comparison`.
SCALE_OPTIONS = (
    *SIZE_OPTIONS,
    FieldOption(
        "--count",
        "sample_count",
        make_number_parser(1, maximum=MAX_SAMPLE_COUNT),
        "training samples to render",
    ),
    FieldOption("--steps", "step_count", make_number_parser(1), "training steps of each run"),
)


class Experiment(NamedTuple):
    settings: dict[str, Any]
    """By their keys in the JSON report."""
    metric_keys: Sequence[str]
    results: Iterator[tuple[str, Metrics]]
    """Runs the experiment as it is iterated. Each item is a row's label and one seed's metrics."""


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = "Renders, trains and evaluates each row. Run it again to resume."
    parser.add_argument("name", choices=[*COMPARISONS, CACHE_EXPERIMENT])
    parser.add_argument(
        "directory",
        type=Path,
        metavar="DIR",
        help="for datasets, runs and <name>.json; experiments may share it",
    )
    parser.add_argument(
        "--seeds",
        type=make_number_parser(1),
        default=2,
        help="runs of each row (default: %(default)s)",
    )
    parser.add_argument(
        "--workers", type=parse_worker_count, default=get_cpu_count(), help="rendering processes"
    )
    add_field_options(parser, "changes to the scale", SCALE_OPTIONS)
    add_source_options(parser)
    return parser


def run(options: Namespace) -> int:
    if options.name == CACHE_EXPERIMENT:
        experiment = _prepare_cache_benchmark(options)
    else:
        experiment = _prepare_comparison(options)
    options.directory.mkdir(parents=True, exist_ok=True)
    report_path = options.directory / f"{options.name}.json"
    rows: dict[str, list[Metrics]] = {}
    for label, metrics in experiment.results:
        rows.setdefault(label, []).append(metrics)
        write_json(report_path, {**experiment.settings, "rows": rows})
    settings = ", ".join(f"{key} {value}" for key, value in experiment.settings.items())
    print(f"{settings}; one value for each seed")
    print(_format_rows(rows, experiment.metric_keys))
    return 0


def _prepare_cache_benchmark(options: Namespace) -> Experiment:
    size = adjacency_cache.PUBLISHED_SIZE | get_field_values(options, SIZE_OPTIONS)
    results = adjacency_cache.benchmark_adjacency_cache(
        height=size["height"], width=size["width"], seed_count=options.seeds
    )
    return Experiment(size, adjacency_cache.METRIC_KEYS, results)


def _prepare_comparison(options: Namespace) -> Experiment:
    comparison = replace(COMPARISONS[options.name], **get_field_values(options, SCALE_OPTIONS))
    settings = {
        "height": comparison.height,
        "width": comparison.width,
        "count": comparison.sample_count,
        "steps": comparison.step_count,
        "batch_size": comparison.batch_size,
        "protocol": comparison.protocol_name,
    }
    results = comparison.evaluate_candidates(
        options.directory,
        make_asset_sources(options),
        seed_count=options.seeds,
        worker_count=options.workers,
    )
    return Experiment(settings, comparison.metric_keys, results)


def _format_rows(rows: dict[str, list[Metrics]], metric_keys: Sequence[str]) -> str:
    table = [["", *metric_keys]]
    for label, runs in rows.items():
        cells = [", ".join(f"{metrics[key]:.3f}" for metrics in runs) for key in metric_keys]
        table.append([label, *cells])
    return format_markdown_table(table)
