"""The options that select and change a training recipe."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..io.image import MAX_HEIGHT
from ..training.recipes import RECIPES, Recipe
from ..training.run import DEFAULT_SAVE_SECONDS
from ..training.tasks import resize_network
from .options import make_number_parser

MAX_BATCH_SIZE = 4096  # 8 GB of samples at the default size, before any activations
MAX_NETWORK_WIDTH = 512  # channels; UBotNet then has two billion parameters


class FieldOption(NamedTuple):
    """A flag that overrides a dataclass field."""

    flag: str
    field: str
    parse_value: Callable[[str], Any]
    help: str


parse_count = make_number_parser(1)
parse_nonnegative_float = make_number_parser(0, float)

# The fields are those of `Recipe`.
RECIPE_OPTIONS = (
    FieldOption("--steps", "steps", parse_count, "the run's length in steps"),
    FieldOption("--epochs", "epochs", parse_count, "the run's length in passes over the data"),
    FieldOption(
        "--minutes", "minutes", make_number_parser(0.001, float), "the run's length in minutes"
    ),
    FieldOption(
        "--batch-size",
        "batch_size",
        make_number_parser(1, maximum=MAX_BATCH_SIZE),
        "samples with ground truth in each step",
    ),
    FieldOption(
        "--echoes",
        "echoes",
        make_number_parser(0, maximum=MAX_BATCH_SIZE),
        "recent batches to append to each new one",
    ),
    FieldOption(
        "--tuned-blocks", "tuned_blocks", make_number_parser(0), "the last encoder blocks to train"
    ),
    FieldOption("--decoder-rate", "decoder_rate", parse_nonnegative_float, "peak learning rate"),
    FieldOption("--encoder-rate", "encoder_rate", parse_nonnegative_float, "peak learning rate"),
    FieldOption(
        "--steadiness", "steadiness", parse_nonnegative_float, "the consistency loss's weight"
    ),
    FieldOption("--samples", "samples", parse_count, "the most samples to use of each dataset"),
    FieldOption(  # `Recipe` checks the maximum
        "--seed", "seed", make_number_parser(0, maximum=math.inf), "of all random draws"
    ),
)
LENGTH_FIELDS = {"steps", "minutes", "epochs"}
# The fields are those of the networks' configurations.
SIZE_OPTIONS = (
    FieldOption(
        "--height", "height", make_number_parser(32, maximum=MAX_HEIGHT), "of the network's input"
    ),
    FieldOption(
        "--width",
        "width",
        make_number_parser(4, maximum=MAX_NETWORK_WIDTH),
        "of a paper's network, in channels",
    ),
)


def add_field_options(parser: ArgumentParser, title: str, table: Iterable[FieldOption]) -> None:
    group = parser.add_argument_group(title)
    for option in table:
        group.add_argument(
            option.flag, dest=option.field, type=option.parse_value, help=option.help
        )


def get_field_values(options: Namespace, table: Iterable[FieldOption]) -> dict[str, Any]:
    """Return the value of each field in `table` whose flag the user passed."""
    values = {option.field: getattr(options, option.field) for option in table}
    return {field: value for field, value in values.items() if value is not None}


def add_recipe_options(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "run_directory", type=Path, metavar="RUN", help="a directory for the checkpoint and logs"
    )
    parser.add_argument(
        "--recipe",
        choices=RECIPES,
        default=default,
        metavar="NAME",
        help="default: %(default)s; or %(choices)s",
    )
    parser.add_argument(
        "--start",
        type=Path,
        action="append",
        help="a checkpoint or model file with the initial weights; repeat it to average several",
    )
    parser.add_argument(
        "--save-seconds",
        type=parse_nonnegative_float,
        default=DEFAULT_SAVE_SECONDS,
        help="the interval between checkpoints",
    )
    add_field_options(parser, "changes to the recipe", [*RECIPE_OPTIONS, *SIZE_OPTIONS])


def apply_recipe_options(recipe: Recipe, options: Namespace) -> Recipe:
    changes = get_field_values(options, RECIPE_OPTIONS)
    if changes.keys() & LENGTH_FIELDS:
        recipe = replace(recipe, minutes=None, epochs=None)  # either would override `steps`
    if "batch_size" in changes:
        recipe = recipe.scale_batch(changes["batch_size"])
    if size := get_field_values(options, SIZE_OPTIONS):
        is_trained = bool(options.start or recipe.initial_weights)
        recipe = resize_network(recipe, size, is_trained=is_trained)
    return replace(recipe, **changes)
