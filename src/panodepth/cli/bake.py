"""`panodepth bake`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..worlds.assets.pack import MAX_PACK_BYTES, write_pack
from .sources import add_source_options, make_asset_sources


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = (
        "Packs models, skies, photos and textures into one file of at most "
        f"{MAX_PACK_BYTES / 1e6:g} MB."
    )
    parser.add_argument("output", type=Path, metavar="PACK.npz")
    add_source_options(parser)
    return parser


def run(options: Namespace) -> int:
    if options.output.suffix.lower() != ".npz":
        raise InputError(f"{options.output}: a pack's name must end in .npz")
    sources = make_asset_sources(options)
    digests = sources.compute_digests()  # Also rejects a directory that holds no assets.
    if not any(digests.values()):
        raise InputError("nothing to pack: give --assets, --skies, --photos or --textures")
    write_pack(options.output, sources.load_assets())
    return 0
