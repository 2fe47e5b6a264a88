"""The options for the external assets of rendered scenes, which several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..worlds import AssetSources
from ..worlds.assets.texture_files import TEXTURE_KINDS


def add_source_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("asset sources, all optional")
    directory_descriptions = {
        "--assets": "Sweet Home 3D libraries, OBJ and glTF models",
        "--skies": "outdoor panoramas, for their skies",
        "--photos": "any panoramas, for textures and window views",
        "--textures": f"photographed surfaces, in subdirectories named {', '.join(TEXTURE_KINDS)}",
    }
    for flag, description in directory_descriptions.items():
        group.add_argument(flag, type=Path, metavar="DIR", help=description)
    group.add_argument(
        "--pack", type=Path, metavar="FILE", help="all of these, from `panodepth bake`"
    )


def make_asset_sources(options: Namespace) -> AssetSources:
    return AssetSources(
        assets=options.assets,
        skies=options.skies,
        photos=options.photos,
        pack=options.pack,
        textures=options.textures,
    )
