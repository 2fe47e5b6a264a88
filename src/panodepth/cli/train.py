"""`panodepth train`"""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..training.recipes import RECIPES
from ..training.run import train
from .data import add_data_options, make_dataset_source
from .options import make_number_parser, parse_worker_count
from .recipes import (
    FieldOption,
    add_field_options,
    add_recipe_options,
    apply_recipe_options,
    get_field_values,
)

# The fields are those of `Recipe`.
PSEUDO_LABEL_OPTIONS = (
    FieldOption("--teacher", "teacher", str, "the checkpoint or model file that labels the photos"),
    FieldOption("--max-photos", "max_photos", make_number_parser(1), "the most photos to label"),
)


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = "Trains into RUN/last.ckpt. Run the same command again to resume."
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="datasets to train on")
    parser.add_argument(
        "--validation", type=Path, metavar="DIR", help="a dataset to evaluate at the end"
    )
    parser.add_argument(
        "--unlabelled", type=Path, metavar="DIR", help="photos for the recipes adapt and distill"
    )
    parser.add_argument(
        "--devices", type=parse_worker_count, default=1, help="the number of GPUs or CPU processes"
    )
    add_field_options(parser, "pseudo-labels", PSEUDO_LABEL_OPTIONS)
    add_recipe_options(parser, default="finetune")
    add_data_options(parser, "train")
    return parser


def run(options: Namespace) -> int:
    recipe = apply_recipe_options(RECIPES[options.recipe], options)
    recipe = replace(recipe, **get_field_values(options, PSEUDO_LABEL_OPTIONS))
    validation = None
    if options.validation:
        validation_source = make_dataset_source(options.validation, options)
        # The split and the list file select the training samples.
        validation = replace(validation_source, split=None, list_file=None)
    metrics = train(
        [make_dataset_source(directory, options) for directory in options.data],
        options.run_directory,
        recipe,
        start=options.start,
        validation=validation,
        save_seconds=options.save_seconds,
        devices=options.devices,
        unlabelled=options.unlabelled,
    )
    if metrics:
        print(json.dumps({name: round(value, 4) for name, value in metrics.items()}))
    return 0
