"""`panodepth render`"""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..io.image import MAX_HEIGHT
from ..worlds import PRESETS, RenderConfig, render_dataset
from ..worlds.config import (
    CAMERA_TYPES,
    MAX_FRAME_COUNT,
    MAX_LENGTH,
    MIN_CAMERA_HEIGHT,
    MIN_DEPTH_LIMIT,
    MIN_HEIGHT,
    MOTIONS,
    NORMALS_FRAMES,
    SCENE_TYPE_NAMES,
    VARIANTS,
)
from .options import MAX_SAMPLE_COUNT, add_ray_option, make_number_parser, parse_worker_count
from .sources import add_source_options, make_asset_sources

# For each flag's attribute in the parsed options, the `RenderConfig` field that it sets.
CONFIG_FIELDS_BY_FLAG = {
    "seed": "seed",
    "height": "height",
    "places": "scene_type",
    "variant": "variant",
    "motion": "motion",
    "frames": "frame_count",
    "stereo": "stereo_baseline",
    "normals": "normals_frame",
    "max_depth": "max_depth",
    "camera": "camera",
    "camera_heights": "camera_height_range",
}


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = "Renders color, depth and normals. Run it again to resume or to add more."
    parser.add_argument("directory", type=Path, metavar="DIR")
    parser.add_argument("--preset", choices=PRESETS, default="default")
    parser.add_argument(
        "--count",
        type=make_number_parser(1, maximum=MAX_SAMPLE_COUNT),
        help=f"samples in the training split (default: {PRESETS['default'].count})",
    )
    for split in "validation", "test":
        parser.add_argument(
            f"--{split}",
            type=make_number_parser(0, maximum=MAX_SAMPLE_COUNT),
            metavar="N",
            help=f"samples of other scenes, in DIR/{split}",
        )
    parser.add_argument(
        "--limit",
        type=make_number_parser(1),
        metavar="N",
        help="render only the first N samples of each split",
    )
    parser.add_argument("--workers", type=parse_worker_count, help="default: one for each core")
    add_ray_option(parser)
    _add_config_options(parser)
    add_source_options(parser)
    return parser


def _add_config_options(parser: ArgumentParser) -> None:
    defaults = RenderConfig()
    group = parser.add_argument_group("overrides of the preset")
    group.add_argument("--seed", type=make_number_parser(0, maximum=math.inf))
    group.add_argument(
        "--height",
        type=make_number_parser(MIN_HEIGHT, maximum=MAX_HEIGHT),
        help=f"in pixels (default: {defaults.height})",
    )
    group.add_argument(
        "--places", choices=SCENE_TYPE_NAMES, metavar="TYPE", help="one of %(choices)s"
    )
    group.add_argument("--variant", choices=VARIANTS, help=f"default: {defaults.variant}")
    group.add_argument("--motion", choices=MOTIONS, help=f"default: {defaults.motion}")
    group.add_argument(
        "--frames",
        type=make_number_parser(1, maximum=MAX_FRAME_COUNT),
        help=f"views of each scene (default: {defaults.frame_count})",
    )
    group.add_argument(
        "--stereo",
        type=make_number_parser(0, float, maximum=MAX_LENGTH),
        metavar="METERS",
        help="the distance between the eyes",
    )
    group.add_argument(
        "--normals",
        choices=NORMALS_FRAMES,
        help=f"their coordinate frame (default: {defaults.normals_frame})",
    )
    group.add_argument(
        "--max-depth",
        type=make_number_parser(MIN_DEPTH_LIMIT, float),
        metavar="METERS",
        help="store greater depth, and sky, as this",
    )
    group.add_argument(
        "--camera", choices=CAMERA_TYPES, help="real adds rigs, blur, noise and compression"
    )
    group.add_argument(
        "--camera-heights",
        type=make_number_parser(MIN_CAMERA_HEIGHT, float, maximum=MAX_LENGTH),
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="in meters (default: mostly eye level)",
    )


def run(options: Namespace) -> int:
    preset = PRESETS[options.preset]
    overrides = {}
    for flag, field in CONFIG_FIELDS_BY_FLAG.items():
        value = getattr(options, flag)
        if value is not None:
            overrides[field] = value
    render_dataset(
        options.directory,
        replace(preset.config, **overrides),
        make_asset_sources(options),
        count=_apply_default(options.count, preset.count),
        validation_count=_apply_default(options.validation, preset.validation_count),
        test_count=_apply_default(options.test, preset.test_count),
        limit=options.limit,
        workers=options.workers,
        ray=options.ray,
    )
    return 0


def _apply_default(value: int | None, default: int) -> int:
    return default if value is None else value
