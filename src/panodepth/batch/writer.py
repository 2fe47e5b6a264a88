"""Writing the results of an image, or of a video's frames."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from ..exporters.formats import EXPORTERS, PREVIEW_SUFFIX
from ..exporters.images import write_preview
from ..inference.result import Result
from ..io.exr import read_exr
from ..io.png import DEFAULT_SCALE, choose_png_scale, write_depth_png
from ..visualization.preview import render_preview
from .tasks import get_frame_name
from .transaction import FileWriter, Transaction

DEPTH_EXR = ".depth.exr"
DEPTH_PNG = ".depth.png"


def save_image_results(result: Result, transaction: Transaction, png_scale: float | None) -> None:
    suffixes = [*transaction.suffixes, PREVIEW_SUFFIX]
    source = result.to_export_source(png_scale)
    writers = {suffix: partial(EXPORTERS[suffix].write, source) for suffix in suffixes}
    transaction.write_files(writers, is_last=True)


def save_video_results(
    frames: Iterable[tuple[int, Result]],
    transaction: Transaction,
    *,
    png_scale: float | None,
    check_canceled: Callable[[], None],
) -> None:
    """Write each frame, given as its index and its result, while the next is predicted.

    Without `png_scale`, depth PNGs are written after the last frame, at one scale that fits all.
    """
    suffixes = list(transaction.suffixes)
    is_png_deferred = png_scale is None and DEPTH_PNG in suffixes
    if is_png_deferred:
        suffixes.remove(DEPTH_PNG)
    common_scale = DEFAULT_SCALE
    frame_indices: list[int] = []
    pending_write: Future[None] | None = None
    with ThreadPoolExecutor(1) as pool:
        for frame_index, result in frames:
            check_canceled()
            source = result.to_export_source(png_scale)
            writers: dict[str, FileWriter] = {
                get_frame_name(frame_index, suffix): partial(EXPORTERS[suffix].write, source)
                for suffix in suffixes
            }
            if pending_write is None:
                preview_writer = _create_preview_writer(result)
                writers[PREVIEW_SUFFIX] = preview_writer
            else:
                pending_write.result()
            pending_write = pool.submit(transaction.write_files, writers)
            frame_indices.append(frame_index)
            if is_png_deferred:
                common_scale = min(common_scale, choose_png_scale(result.depth))
        if pending_write:
            pending_write.result()
    if is_png_deferred:
        for frame_index in frame_indices:
            check_canceled()
            _convert_frame_to_png(transaction, frame_index, common_scale)
    transaction.write_files({PREVIEW_SUFFIX: preview_writer}, is_last=True)


def _create_preview_writer(result: Result) -> FileWriter:
    """The writer keeps the small preview in memory, and not the frame's full-size maps."""
    return partial(write_preview, render_preview(result.rgb, result.depth, result.normals))


def _convert_frame_to_png(transaction: Transaction, frame_index: int, scale: float) -> None:
    depth = read_exr(transaction.task.get_path(get_frame_name(frame_index, DEPTH_EXR)))
    writer = partial(write_depth_png, depth=depth, scale=scale)
    transaction.write_files({get_frame_name(frame_index, DEPTH_PNG): writer})
