"""JPEG comments of any length, inserted and extracted without decoding the image."""

START_OF_IMAGE = b"\xff\xd8"
START_OF_SCAN = b"\xff\xda"
COMMENT_MARKER = b"\xff\xfe"
MAX_SEGMENT_BYTES = 65533  # a segment's 16-bit length includes its own two bytes


def insert_comment(jpeg: bytes, comment: bytes) -> bytes:
    """Return `jpeg` with `comment` in as many comment segments as it needs."""
    segments = []
    for start in range(0, len(comment), MAX_SEGMENT_BYTES):
        payload = comment[start : start + MAX_SEGMENT_BYTES]
        segments.append(COMMENT_MARKER + (len(payload) + 2).to_bytes(2) + payload)
    # The JFIF segment must stay first.
    offset = _find_segment_end(jpeg, len(START_OF_IMAGE))
    return b"".join([jpeg[:offset], *segments, jpeg[offset:]])


def split_comment(content: bytes) -> tuple[bytes, bytes]:
    """Return `content` without its comment segments, and their concatenated payloads.

    Content that is not a JPEG is returned unchanged, with an empty comment.
    """
    if not content.startswith(START_OF_IMAGE):
        return content, b""
    image_parts = [START_OF_IMAGE]
    comment_parts = []
    offset = len(START_OF_IMAGE)
    while content.startswith(b"\xff", offset) and not content.startswith(START_OF_SCAN, offset):
        end = _find_segment_end(content, offset)
        if content.startswith(COMMENT_MARKER, offset):
            comment_parts.append(content[offset + 4 : end])
        else:
            image_parts.append(content[offset:end])
        offset = end
    image_parts.append(content[offset:])
    return b"".join(image_parts), b"".join(comment_parts)


def _find_segment_end(jpeg: bytes, offset: int) -> int:
    """A segment is a two-byte marker, a two-byte length and a payload."""
    return offset + 2 + int.from_bytes(jpeg[offset + 2 : offset + 4])
