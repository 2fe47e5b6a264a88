"""The options that select a model, and those that describe the input panoramas."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", help="a pretrained model, a model file or a checkpoint (default: small)"
    )
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cpu", help="where the network runs"
    )


def add_prediction_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("panorama options")
    group.add_argument(
        "--camera-height",
        type=float,
        metavar="METERS",
        help="height of the lens above the ground; sets the scale",
    )
    group.add_argument(
        "--fov",
        type=parse_field_of_view,
        metavar="HORIZONTAL[xVERTICAL]",
        help="field of view of a partial panorama, in degrees",
    )
    group.add_argument(
        "--horizon",
        type=float,
        metavar="FRACTION",
        help="row of the horizon, as a fraction of the height from the top (default: 0.5)",
    )
    group.add_argument(
        "--stereo", action="store_true", help="top-bottom stereo (default: detect it)"
    )
    group.add_argument(
        "--mask", type=Path, metavar="IMAGE", help="exclude the pixels where IMAGE is black"
    )
    group.add_argument(
        "--nadir", type=float, metavar="DEGREES", help="exclude this angle around the nadir"
    )
    group.add_argument(
        "--no-level", dest="level", action="store_false", help="assume that the camera was level"
    )
    group.add_argument(
        "--force", action="store_true", help="predict even if the image fails the panorama checks"
    )


def parse_field_of_view(text: str) -> float | tuple[float, float]:
    """Parse "180" or "180x90"."""
    horizontal, _, vertical = text.lower().partition("x")
    if vertical:
        return float(horizontal), float(vertical)
    return float(horizontal)


def get_prediction_options(options: Namespace) -> dict[str, Any]:
    """Return the flags of `add_prediction_options` as keyword arguments of `Model.predict`."""
    return {
        "camera_height": options.camera_height,
        "fov": options.fov,
        "horizon": options.horizon,
        "stereo": options.stereo,
        "mask": options.mask,
        "nadir": options.nadir,
        "level": options.level,
        "force": options.force,
    }
