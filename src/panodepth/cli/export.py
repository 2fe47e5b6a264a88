"""`panodepth export`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..io.image import read_full_panorama
from ..models.checkpoint import average_checkpoints
from ..models.export.export import export_model

MODEL_FILE_SUFFIX = ".onnx"


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = "Writes a model file for ONNX Runtime, and verifies it against PyTorch."
    parser.add_argument(
        "checkpoints", nargs="+", type=Path, metavar="CHECKPOINT", help="several are averaged"
    )
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    parser.add_argument(
        "--check",
        type=Path,
        metavar="PHOTO",
        help="the panorama to verify on (default: a synthetic room)",
    )
    parser.add_argument(
        "--calibrate",
        nargs="+",
        type=Path,
        default=[],
        metavar="PHOTO",
        help="typical panoramas, with which a paper's network is quantized to 8 bits",
    )
    parser.add_argument("--licence", default="not stated", help="recorded in the file")
    parser.add_argument(
        "--origin", default="not stated", help="how it was trained; recorded in the file"
    )
    return parser


def run(options: Namespace) -> int:
    _check_output_path(options.model, options.checkpoints)
    check_image = read_full_panorama(options.check) if options.check else None
    calibration_images = [read_full_panorama(path) for path in options.calibrate]
    error = export_model(
        average_checkpoints(options.checkpoints),
        options.model,
        attribution={"licence": options.licence, "origin": options.origin},
        check_image=check_image,
        calibration_images=calibration_images,
    )
    print(f"Exported. Depth differs from PyTorch's by {error:.2%} on average.")
    return 0


def _check_output_path(output_path: Path, input_paths: list[Path]) -> None:
    """Guard against an omitted output argument, which would overwrite the last input."""
    if output_path.suffix.lower() != MODEL_FILE_SUFFIX:
        raise InputError(f"{output_path}: a model file's name must end in {MODEL_FILE_SUFFIX}")
    has_model_file_input = any(path.suffix.lower() == MODEL_FILE_SUFFIX for path in input_paths)
    if len(input_paths) > 1 and has_model_file_input and output_path.exists():
        raise InputError(f"{output_path}: exists; when averaging model files, name a new one")
