"""The `panodepth` command.

Each subcommand is a module with `add_options(parser)` and `run(options)`. It is imported only when
it runs, so that `predict` does not pay for importing PyTorch.
"""

import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import NamedTuple

from ..errors import InputError, describe_error, is_out_of_memory, require_extra
from .flags import format_flag
from .output import print_error

EXIT_FAILURE = 1
EXIT_INTERRUPTED = 130  # 128 + SIGINT, as shells report it


class Command(NamedTuple):
    summary: str
    extra: str | None = None
    """The extra that provides its dependencies."""


COMMANDS = {
    "predict": Command("predict depth, normals and 3D files from images, videos and directories"),
    "view": Command("inspect, measure and save a result in a browser", extra="view"),
    "render": Command("render a synthetic dataset", extra="render"),
    "bake": Command("pack the assets of render and learn into one small file", extra="render"),
    "learn": Command("train a model while its dataset is being rendered", extra="all"),
    "train": Command("train a model on rendered or real datasets", extra="train"),
    "evaluate": Command("evaluate a model or a directory of predictions against ground truth"),
    "experiment": Command("reproduce one of the papers' comparisons at a small scale", extra="all"),
    "export": Command("export a checkpoint as a model file for predict", extra="train"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line `arguments`, by default the process's, and return the exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
    # Pillow warns about malformed metadata that panodepth does not use.
    warnings.filterwarnings("ignore", module="PIL")
    try:
        return _run_command(arguments)
    except (InputError, OSError) as error:
        print_error(describe_error(error, format_flag))
        return EXIT_FAILURE
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        print_error("out of memory; use a smaller image size, network or batch, or fewer workers")
        return EXIT_FAILURE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _run_command(arguments: Sequence[str]) -> int:
    parser = ArgumentParser("panodepth", description="Metric 3D from one 360° photo.")
    subparsers = parser.add_subparsers(dest="command", required=True)
    command_parsers = {
        name: subparsers.add_parser(name, help=command.summary)
        for name, command in COMMANDS.items()
    }
    name = parser.parse_args(arguments[:1]).command
    extra = COMMANDS[name].extra
    with require_extra(extra, name) if extra else nullcontext():
        module = import_module(f".{name}", __name__)
    command_parser = module.add_options(command_parsers[name])
    options = command_parser.parse_args(arguments[1:])
    return int(module.run(options))
