"""The model file format: an ONNX graph with JSON metadata and a trailing checksum.

The metadata's keys are `format_version`, `config`, `licence` and `origin`. Version 1 has no `up`
output, no latitude bands, and the weight names that `models.weight_names` migrates.
"""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError, check_format_version

FORMAT_VERSION = 2
INPUT_NAME = "rgb"
METADATA_KEY = "panodepth"
CHECKSUM_KEY = b"panodepth_crc32"
CHECKSUM_DIGIT_COUNT = 8  # CRC-32 in hexadecimal

# Field numbers in onnx.proto.
METADATA_PROPS_FIELD = 14  # of ModelProto
ENTRY_KEY_FIELD = 1  # of StringStringEntryProto
ENTRY_VALUE_FIELD = 2
LENGTH_DELIMITED_WIRE_TYPE = 2


class InvalidModelFileError(InputError):
    """The file at `path` cannot be parsed as a model file."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path}: damaged, or not a panodepth model; expected an exported .onnx file "
            "or a checkpoint"
        )
        self.args = (path,)  # Unpickling passes `args` to `__init__`.


def is_checkpoint(path: Path) -> bool:
    """Whether `path` is an archive of `torch.save`. It avoids the slow import of PyTorch."""
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith("/data.pkl") for name in archive.namelist())
    except OSError, zipfile.BadZipFile:
        return False


def serialize_metadata(config: dict[str, Any], attribution: Mapping[str, str]) -> dict[str, str]:
    """Return the ONNX metadata properties. `attribution` may have `licence` and `origin`."""
    metadata = {"format_version": FORMAT_VERSION, "config": config, **attribution}
    return {METADATA_KEY: json.dumps(metadata)}


def parse_metadata(properties: Mapping[str, str], path: Path) -> dict[str, Any]:
    """Return the metadata in the ONNX metadata `properties` of the file at `path`.

    Raises:
        InputError: If the metadata is missing or malformed, or its version is unsupported.
    """
    try:
        metadata = dict(json.loads(properties[METADATA_KEY]))
    except (KeyError, TypeError, ValueError) as error:
        raise InvalidModelFileError(path) from error
    check_format_version(metadata.get("format_version"), FORMAT_VERSION, path)
    return metadata


def append_checksum(graph: bytes) -> bytes:
    """Append the checksum of the serialized `graph`, encoded as one more metadata property."""
    key = _encode_field(ENTRY_KEY_FIELD, CHECKSUM_KEY)
    value = _encode_field(ENTRY_VALUE_FIELD, _compute_checksum(graph))
    return graph + _encode_field(METADATA_PROPS_FIELD, key + value)


def verify_model_file(path: Path) -> None:
    """Detect corrupted weights, which would otherwise load and predict wrong depth.

    A file without a checksum passes.

    Raises:
        InputError: If `path` is not a file, or its checksum does not match.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    trailer_size = len(append_checksum(b""))
    graph_size = max(0, path.stat().st_size - trailer_size)
    with path.open("rb") as file:
        file.seek(graph_size)
        trailer = file.read()
        if CHECKSUM_KEY not in trailer:
            return
        file.seek(0)
        checksum = _compute_checksum(file.read(graph_size))
    if checksum != trailer[-CHECKSUM_DIGIT_COUNT:]:
        raise InputError(f"{path}: damaged; its checksum does not match")


def _compute_checksum(content: bytes) -> bytes:
    return b"%0*x" % (CHECKSUM_DIGIT_COUNT, zlib.crc32(content))


def _encode_field(field_number: int, payload: bytes) -> bytes:
    """Encode a protobuf field whose tag and length are below 128, so that each takes one byte."""
    tag = field_number << 3 | LENGTH_DELIMITED_WIRE_TYPE
    return bytes([tag, len(payload)]) + payload
