"""Decoding a video, one frame at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, require_extra
from .image import DecodedImage, check_image_size

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".insv"}
# Playlist formats are excluded, because they make FFmpeg open other files and URLs.
CONTAINER_OPTIONS = {"format_whitelist": "mov,matroska,avi"}


def read_frames(path: Path, every: int = 1) -> Iterator[DecodedImage]:
    """Yield the frames with indices 0, `every`, 2 * `every`, and so on.

    Raises:
        InputError: If the file cannot be decoded, is truncated, or exceeds the size limit.
        MissingExtraError: If the `video` extra is not installed.
    """
    with require_extra("video", f"{path}: a video"):
        import av
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=dict(CONTAINER_OPTIONS)) as container,
        ):
            for frame_index, frame in enumerate(_decode_frames(container, path)):
                if frame_index % every == 0:
                    rgb = frame.to_ndarray(format="rgb24")
                    yield DecodedImage(rgb, name=str(path), source=path.absolute())
    except (av.FFmpegError, OSError) as error:
        reason = "empty, truncated, damaged or not a video" if path.is_file() else error.strerror
        raise InputError(f"{path}: {reason}") from error


def _decode_frames(container: InputContainer, path: Path) -> Iterator[VideoFrame]:
    if not (container.streams.video and container.streams.video[0].codec_context):
        raise InputError(f"{path}: truncated, or holds no video that can be decoded")
    stream = container.streams.video[0]
    check_image_size(stream.codec_context.width, stream.codec_context.height, str(path))
    stream.codec_context.options = {"err_detect": "explode"}  # Raise on damaged data.
    packet_count = 0
    frame_count = 0
    for packet in container.demux(stream):
        if packet.size > 0:
            packet_count += 1
        for frame in packet.decode():
            yield frame
            frame_count += 1
    # The frame count in an AVI header includes dropped frames, which have no packet.
    is_missing_packets = container.format.name != "avi" and packet_count < stream.frames
    if frame_count == 0 or is_missing_packets:
        raise InputError(f"{path}: truncated; it ends after {frame_count} frames")
