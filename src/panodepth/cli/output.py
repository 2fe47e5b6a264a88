"""Printing errors and file names safely, as one line each."""

import sys


def print_error(message: str) -> None:
    print(f"panodepth: {escape_control_characters(message)}", file=sys.stderr)


def escape_control_characters(text: str) -> str:
    """Replace newlines and terminal control codes, which a file name can hold, with escapes."""
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in text
    )
