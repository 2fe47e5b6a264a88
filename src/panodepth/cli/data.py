"""The options for reading a dataset, which `train` and `evaluate` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..datasets.layouts import LAYOUTS
from ..datasets.sample import SPLITS
from ..datasets.source import ALL_SPLITS, DatasetSource
from .options import make_number_parser

parse_depth_scale = make_number_parser(1e-6, float)


def add_data_options(parser: ArgumentParser, default_split: str) -> None:
    group = parser.add_argument_group("reading DATA")
    group.add_argument(
        "--layout", choices=LAYOUTS, metavar="NAME", help="%(choices)s; default: detected"
    )
    group.add_argument(
        "--split",
        choices=[*SPLITS, ALL_SPLITS],
        help=f"default: {default_split}, if the dataset has splits",
    )
    group.add_argument(
        "--list", dest="list_file", type=Path, metavar="FILE", help="use the images that it names"
    )
    group.add_argument(
        "--rgb", metavar="PATTERN", help="the images of a custom layout, such as 'rgb/*.jpg'"
    )
    group.add_argument("--depth", metavar="PATTERN", help="its depth maps, such as 'depth/*.png'")
    group.add_argument("--normals", metavar="PATTERN", help="its normal maps, if it has any")
    group.add_argument(
        "--depth-scale",
        type=parse_depth_scale,
        metavar="N",
        help="the stored value of one meter, such as 1000 for millimeters",
    )


def make_dataset_source(directory: Path, options: Namespace) -> DatasetSource:
    """Combine `directory` with the options of `add_data_options`."""
    return DatasetSource(
        directory,
        layout=options.layout,
        split=options.split,
        list_file=options.list_file,
        rgb_pattern=options.rgb,
        depth_pattern=options.depth,
        normals_pattern=options.normals,
        depth_scale=options.depth_scale,
    )
