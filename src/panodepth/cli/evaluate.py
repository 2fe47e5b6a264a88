"""`panodepth evaluate`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..evaluation.evaluate import DEFAULT_PROTOCOL, MIN_HEIGHT, evaluate_dataset
from ..evaluation.protocols import PROTOCOLS
from ..evaluation.report import (
    IMAGE_SCORES_NAME,
    SUMMARY_NAME,
    WORST_CASES_NAME,
    EvaluationReport,
    format_markdown_table,
)
from ..io.image import MAX_HEIGHT
from .data import add_data_options, make_dataset_source, parse_depth_scale
from .options import make_number_parser
from .output import escape_control_characters
from .prediction_options import add_model_options


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = (
        "Prints the mean metrics, and writes "
        f"{SUMMARY_NAME}, {IMAGE_SCORES_NAME} and {WORST_CASES_NAME}."
    )
    parser.add_argument("data", type=Path, metavar="DATA", help="a dataset with ground-truth depth")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("scores"), metavar="DIR", help="default: scores"
    )
    parser.add_argument(
        "--protocol", choices=PROTOCOLS, default=DEFAULT_PROTOCOL, help="default: %(default)s"
    )
    parser.add_argument(
        "--height",
        type=make_number_parser(MIN_HEIGHT, maximum=MAX_HEIGHT),
        help="first resize each image and its ground truth to this height",
    )
    parser.add_argument(
        "--raw", action="store_true", help="score the network's unprocessed output, at its size"
    )
    parser.add_argument(
        "--predictions", type=Path, metavar="DIR", help="score depth maps named after the images"
    )
    parser.add_argument(
        "--prediction-scale",
        type=parse_depth_scale,
        metavar="N",
        help="their stored value of one meter, such as 1000 for millimeters",
    )
    add_model_options(parser)
    add_data_options(parser, default_split="test")
    return parser


def run(options: Namespace) -> int:
    report = evaluate_dataset(
        make_dataset_source(options.data, options),
        protocol=options.protocol,
        height=options.height,
        model=options.model,
        device=options.device,
        raw=options.raw,
        predictions=options.predictions,
        prediction_scale=options.prediction_scale,
        show_progress=True,
    )
    report.save(options.output)
    _print_report(report)
    return 0


def _print_report(report: EvaluationReport) -> None:
    print(f"Data: {escape_control_characters(report.dataset_description)}")
    print(f"Scored: {escape_control_characters(report.predictor_description)}")
    print(f"Protocol: {report.protocol_description}")
    print(f"Size: {report.size_description}")
    print(
        f"Images: {len(report.image_scores)}; "
        f"skipped for lack of valid ground truth: {len(report.skipped_names)}\n"
    )
    rows = [[name, f"{mean:.4f}"] for name, mean in report.mean_metrics.items()]
    print(format_markdown_table([["Metric", "Mean"], *rows]))
