"""What a job reports for each input."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from ..errors import InputError, ParameterFormatter, describe_error

type Status = Literal["done", "skipped", "failed"]
STATUSES: tuple[Status, ...] = ("done", "skipped", "failed")


@dataclass(frozen=True)
class Outcome:
    input: Path
    status: Status
    """An input is skipped if its results are already up to date."""
    outputs: tuple[Path, ...] = ()
    """The result files. The frames of a video are given as their directory."""
    error: str | None = None
    """For a failure, one line that names the input and the cause."""
    exception: InputError | None = field(default=None, repr=False, compare=False)
    """The exception that `error` describes, without its traceback, if it is an `InputError`."""

    @classmethod
    def from_error(cls, input_path: Path, error: Exception) -> Self:
        """Return the outcome of an input that failed with `error`."""
        message = _add_input_name(describe_error(error), input_path)
        if not isinstance(error, InputError):  # It has no hints, and may not be picklable.
            return cls(input_path, "failed", error=message)
        # Tracebacks would keep the failed prediction's arrays in memory.
        error.__traceback__ = None
        error.__cause__ = None
        error.__context__ = None
        return cls(input_path, "failed", error=message, exception=error)

    def format_error(self, format_parameter: ParameterFormatter) -> str | None:
        """Return `error`, with its parameters spelled by `format_parameter`."""
        if self.exception is None:
            return self.error
        return _add_input_name(describe_error(self.exception, format_parameter), self.input)


def _add_input_name(message: str, input_path: Path) -> str:
    return message if str(input_path) in message else f"{input_path}: {message}"
