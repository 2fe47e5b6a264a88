"""The command `panodepth view`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..inference.result import Result
from ..io.image import ImageSource
from ..loading import load
from ..viewer.page import Page
from ..viewer.server import HOST, MAX_PORT, start_server
from .flags import format_flag
from .options import make_number_parser
from .prediction_options import add_model_options, add_prediction_options, get_prediction_options

DEFAULT_PORT = 8080


def add_options(parser: ArgumentParser) -> ArgumentParser:
    parser.description = "Serves a 3D viewer on the loopback address, until Ctrl+C."
    parser.add_argument(
        "image_path", nargs="?", type=Path, metavar="PHOTO", help="the panorama to open at start-up"
    )
    parser.add_argument(
        "--port",
        type=make_number_parser(1, maximum=MAX_PORT),
        default=DEFAULT_PORT,
        help="if it is in use, the next free port is taken (default: %(default)s)",
    )
    add_model_options(parser)
    add_prediction_options(parser)
    return parser


def run(options: Namespace) -> int:
    model = load(options.model, options.device)
    prediction_options = get_prediction_options(options)

    def predict(image: ImageSource) -> Result:
        return model.predict(image, **prediction_options)

    # An unusable image fails the command before the server starts.
    result = predict(options.image_path) if options.image_path else None
    server = start_server(options.port)
    page = Page(server, predict, format_startup_option=format_flag)
    if result is not None:
        page.show_result(result, options.image_path.name)
    print(f"Open http://{HOST}:{server.get_port()} in a browser. Ctrl+C stops.", flush=True)
    server.sleep_forever()
    return 0
