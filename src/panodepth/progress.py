"""The progress display of long operations, on standard error."""

import sys
from collections.abc import Iterable, Iterator, Sized

LOG_LINE_COUNT = 20  # per operation, when standard error is not a terminal


def track_progress[Item](
    items: Iterable[Item], label: str, total: int | None = None
) -> Iterator[Item]:
    """Yield `items`, and display how many of them the caller has processed.

    A terminal shows a bar. Any other stream gets `LOG_LINE_COUNT` lines, or none if there are
    fewer items than that.

    Args:
        items: The items to yield.
        label: The name of the operation, such as "Rendering".
        total: The number of items. Required if `items` has no length.
    """
    if total is None:
        if not isinstance(items, Sized):
            raise TypeError(f"total is required, because {type(items).__name__} has no length")
        total = len(items)
    if sys.stderr.isatty():
        return _track_with_bar(items, label, total)
    return _track_with_log_lines(items, label, total)


def _track_with_bar[Item](items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    # Imported here, so that they do not slow the start-up of commands that show no bar.
    from rich.console import Console
    from rich.progress import track

    yield from track(items, description=label, total=total, console=Console(stderr=True))


def _track_with_log_lines[Item](items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    printed_count = 0
    for processed_count, item in enumerate(items, start=1):
        yield item
        if total >= LOG_LINE_COUNT and processed_count * LOG_LINE_COUNT // total > printed_count:
            print(f"{label}: {processed_count} of {total}", file=sys.stderr)
            printed_count += 1
