"""The exporter of textured meshes."""

from pathlib import Path

from ..errors import InputError
from ..geometry.triangulation import triangulate_point_map
from ..io.glb import write_glb
from .source import ExportSource

MESH_HEIGHT = 512  # rows of a full panorama: about one million triangles


def export_glb(source: ExportSource, path: Path) -> None:
    """Write the mesh with the panorama as its texture. Raise `InputError` if it has no faces."""
    mesh = triangulate_point_map(source.get_point_map(MESH_HEIGHT))
    if len(mesh.faces) == 0:
        raise InputError(f"{source.image_name}: shows no surface to triangulate")
    write_glb(path, *mesh, source.panorama.rgb)
