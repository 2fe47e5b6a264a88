"""Argument types and options that the commands share."""

import argparse
from collections.abc import Callable

from ..parallel import LOCAL_ADDRESS

MAX_NUMBER = 10**18  # within the range of both int64 and float32
MAX_SAMPLE_COUNT = 10**7  # 5 TB at the default size; a job keeps the indices in memory
MAX_WORKER_COUNT = 1024


def make_number_parser(
    minimum: float, number_type: type = int, maximum: float = MAX_NUMBER
) -> Callable[[str], float]:
    """Return an argument type for a number from `minimum` to `maximum`."""

    def number(text: str) -> float:  # argparse shows this name in its errors
        value = number_type(text)
        if not minimum <= value:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {text}")
        if value > maximum:
            raise argparse.ArgumentTypeError(f"must be at most {maximum}, not {text}")
        return value

    return number


parse_worker_count = make_number_parser(1, maximum=MAX_WORKER_COUNT)


def add_ray_option(parser: argparse.ArgumentParser) -> None:
    help_text = "run on the Ray cluster at ADDRESS or auto; without ADDRESS, in local processes"
    parser.add_argument("--ray", nargs="?", const=LOCAL_ADDRESS, metavar="ADDRESS", help=help_text)
