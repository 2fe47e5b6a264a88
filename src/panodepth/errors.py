"""The errors that users are meant to read.

The library names parameters as Python does. An interface with other names for them, such as the
command line, passes its own `ParameterFormatter` to `describe_error`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

type ParameterFormatter = Callable[[str, object], str]
"""Formats a parameter name and a value, as in `fov=180`. A value of None gives only the name."""


class Hint(NamedTuple):
    """A remedy for an error, which involves one parameter."""

    template: str
    """Such as "if it holds two eyes, use {}". The braces stand for the parameter."""
    parameter: str
    value: object = None
    """The value to give the parameter, if the remedy needs a specific value."""


def format_python_parameter(parameter: str, value: object) -> str:
    return parameter if value is None else f"{parameter}={value!r}"


class InputError(ValueError):
    """A file or value that cannot be used. The one-line message gives its name and the reason.

    Attributes:
        reason: The message without its hints.
        hints: Remedies, which each interface phrases in its own terms.
    """

    def __init__(self, reason: str, hints: Sequence[Hint] = ()) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hints = tuple(hints)

    def __str__(self) -> str:
        return self.format_message(format_python_parameter)

    def format_message(self, format_parameter: ParameterFormatter) -> str:
        parts = [self._format_reason(format_parameter)]
        for hint in self.hints:
            parts.append(hint.template.format(format_parameter(hint.parameter, hint.value)))
        return "; ".join(parts)

    def _format_reason(self, format_parameter: ParameterFormatter) -> str:
        return self.reason


class ParameterError(InputError):
    """The `value` of `parameter` is not what was `expected`, such as "0 to 89"."""

    def __init__(
        self, parameter: str, value: object, expected: str, hints: Sequence[Hint] = ()
    ) -> None:
        self.parameter = parameter
        self.value = value
        self.expected = expected
        super().__init__(self._format_reason(format_python_parameter), hints)
        self.args = (parameter, value, expected)  # Unpickling passes `args` to `__init__`.

    def _format_reason(self, format_parameter: ParameterFormatter) -> str:
        name = format_parameter(self.parameter, None)
        return f"{name} is {self.value!r}; expected {self.expected}"


class MissingExtraError(InputError):
    """A package is not installed. The message names the extra that provides it."""


def check_format_version(version: object, latest_version: int, path: object) -> int:
    """Return `version`, from which the caller migrates the file at `path` to `latest_version`.

    Raises:
        InputError: If `version` is not an integer from 1 to `latest_version`.
    """
    if type(version) is not int or not 1 <= version <= latest_version:
        raise InputError(
            f"{path}: unsupported format version {version!r}; expected 1 to {latest_version}. "
            "A newer panodepth may read it"
        )
    return version


def check_range(parameter: str, value: float, minimum: float, maximum: float) -> None:
    """Raise `ParameterError` unless `value` is within the closed interval."""
    if not minimum <= value <= maximum:
        raise ParameterError(parameter, value, expected=f"{minimum} to {maximum}")


@contextmanager
def require_extra(extra: str, feature_name: str) -> Iterator[None]:
    """Raise `MissingExtraError` if an import in the block fails.

    Args:
        extra: The name of the extra that provides the imported packages.
        feature_name: The feature that requires them, such as "Ray", for the error message.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f"run pip install '.[{extra}]' in panodepth's source directory"
        raise MissingExtraError(f"{feature_name} needs {error.name}: {remedy}") from error


def is_out_of_memory(error: Exception) -> bool:
    """Whether `error` reports a failed memory allocation."""
    # PyTorch raises a plain `RuntimeError` on a CPU, so only the message identifies the failure.
    messages = ("can't allocate memory", "out of memory")
    return isinstance(error, MemoryError) or any(message in str(error) for message in messages)


def describe_error(
    error: Exception, format_parameter: ParameterFormatter = format_python_parameter
) -> str:
    """Return a one-line message for users. For an unexpected error, it includes the type name."""
    if isinstance(error, InputError):
        return error.format_message(format_parameter)
    if not isinstance(error, OSError):
        return repr(error)
    if error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    return error.strerror or str(error)
