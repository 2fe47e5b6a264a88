"""The table of output files. `Result.save`, batch jobs and the viewer all read it.

To add a format, write a function that takes an `ExportSource` and a path, and add a row.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..errors import InputError
from .images import export_preview, export_top_view
from .maps import MapName, export_depth_png, export_exr, export_npy
from .mesh import export_glb
from .point_cloud import export_laz, export_ply
from .source import ExportSource

DEFAULT_FORMAT = "exr"  # a batch job always writes it
PREVIEW_SUFFIX = ".preview.jpg"


@dataclass(frozen=True)
class Exporter:
    """The writer of one type of output file."""

    suffix: str
    """The part of the file name after the input's stem."""
    format_name: str | None
    """The format name that selects this file in a batch job, or None if no name selects it."""
    write: Callable[[ExportSource, Path], None]
    """Writes to the given path, whatever its suffix."""
    required_map: MapName = "depth"
    """The file cannot be written if the model does not predict this map."""


EXPORTERS = {
    exporter.suffix: exporter
    for exporter in (
        Exporter(PREVIEW_SUFFIX, None, export_preview),
        Exporter(".depth.exr", "exr", partial(export_exr, "depth")),
        Exporter(".normals.exr", "exr", partial(export_exr, "normals"), required_map="normals"),
        Exporter(
            ".confidence.exr", None, partial(export_exr, "confidence"), required_map="confidence"
        ),
        Exporter(".depth.png", "png", export_depth_png),
        Exporter(".depth.npy", "npy", partial(export_npy, "depth")),
        Exporter(".normals.npy", "npy", partial(export_npy, "normals"), required_map="normals"),
        Exporter(
            ".confidence.npy", "npy", partial(export_npy, "confidence"), required_map="confidence"
        ),
        Exporter(".ply", "ply", export_ply),
        Exporter(".laz", "laz", export_laz),
        Exporter(".glb", "glb", export_glb),
        Exporter(".plan.png", "plan", export_top_view),
    )
}
"""All exporters, keyed by suffix."""

FORMAT_NAMES = tuple(
    dict.fromkeys(exporter.format_name for exporter in EXPORTERS.values() if exporter.format_name)
)
FORMAT_SUFFIXES = tuple(exporter.suffix for exporter in EXPORTERS.values() if exporter.format_name)
OUTPUT_SUFFIXES = (PREVIEW_SUFFIX, *FORMAT_SUFFIXES)
"""The suffixes of all files that a batch job can write."""

EXTENSION_ALIASES = {".jpg": PREVIEW_SUFFIX, ".jpeg": PREVIEW_SUFFIX}
# A qualifier is the last dot-separated part of a stem, such as "normals" in `room.normals.exr`.
# A file with one of these qualifiers is never written as a depth map.
NON_DEPTH_QUALIFIERS = ("normals", "confidence", "plan")


def list_format_suffixes(format_names: Iterable[str]) -> tuple[str, ...]:
    """Return the suffixes of `DEFAULT_FORMAT`, followed by the suffixes of `format_names`.

    Raises:
        InputError: If a name is not in `FORMAT_NAMES`.
    """
    suffixes: list[str] = []
    for name in dict.fromkeys([DEFAULT_FORMAT, *format_names]):
        if name not in FORMAT_NAMES:
            raise InputError(f"unknown format {name!r}; choose from {', '.join(FORMAT_NAMES)}")
        suffixes += [suffix for suffix in EXPORTERS if EXPORTERS[suffix].format_name == name]
    return tuple(suffixes)


def find_exporter(path: Path) -> Exporter:
    """Return the exporter that the name of `path` selects, in any letter case.

    The qualifier `depth` is optional: `room.exr` selects the same as `room.depth.exr`.

    Raises:
        InputError: If no exporter matches.
    """
    extension = path.suffix.lower()
    qualifier = path.stem.lower().rpartition(".")[2]
    qualified_suffix = f".{qualifier}{extension}"  # such as ".normals.exr"
    unqualified_suffix = EXTENSION_ALIASES.get(extension, extension)  # such as ".ply"
    depth_suffix = f".depth{extension}"
    candidates = [qualified_suffix, unqualified_suffix]
    if qualifier not in NON_DEPTH_QUALIFIERS:
        candidates.append(depth_suffix)
    for suffix in candidates:
        if extension and suffix in EXPORTERS:
            return EXPORTERS[suffix]
    raise InputError(f"{path}: unknown format; expected a name that ends in {', '.join(EXPORTERS)}")
