"""`panodepth learn`"""

from argparse import ArgumentParser, Namespace

from ..training.online_training import scale_batch_to_device, train_while_rendering
from ..training.recipes import RECIPES
from .options import MAX_SAMPLE_COUNT, make_number_parser
from .recipes import add_recipe_options, apply_recipe_options
from .sources import add_source_options, make_asset_sources


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = "Renders and trains at once, for --minutes. Run it again to resume."
    add_recipe_options(parser, default="continue")
    parser.add_argument(
        "--count",
        type=make_number_parser(1, maximum=MAX_SAMPLE_COUNT),
        default=80_000,
        help="the most samples to render, at 0.5 MB each",
    )
    add_source_options(parser)
    return parser


def run(options: Namespace) -> int:
    recipe = apply_recipe_options(scale_batch_to_device(RECIPES[options.recipe]), options)
    train_while_rendering(
        options.run_directory,
        recipe,
        make_asset_sources(options),
        max_sample_count=options.count,
        start=options.start,
        save_seconds=options.save_seconds,
    )
    return 0
