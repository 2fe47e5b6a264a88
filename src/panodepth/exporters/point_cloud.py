"""Exporters of colored point clouds with normals."""

from pathlib import Path

from ..geometry.point_map import POINT_CLOUD_HEIGHT
from ..io.laz import write_laz
from ..io.ply import write_ply
from .source import ExportSource


def export_ply(source: ExportSource, path: Path) -> None:
    cloud = source.get_point_map(POINT_CLOUD_HEIGHT).cloud()
    write_ply(path, cloud.points, cloud.normals, cloud.colors)


def export_laz(source: ExportSource, path: Path) -> None:
    cloud = source.get_point_map(POINT_CLOUD_HEIGHT).cloud()
    write_laz(path, cloud.points, cloud.normals, cloud.colors)
