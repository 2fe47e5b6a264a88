from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from panodepth import InputError, Result
from panodepth.exporters.formats import EXPORTERS, find_exporter, list_format_suffixes
from panodepth.exporters.source import ExportSource
from panodepth.geometry import point_map
from panodepth.geometry.depth_panorama import DepthPanorama

RGB = np.zeros((32, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("file_name", "expected_suffix"),
    [
        *((f"room{suffix}", suffix) for suffix in EXPORTERS),
        ("room.exr", ".depth.exr"),
        ("room.v2.NPY", ".depth.npy"),
        ("abnormals.png", ".depth.png"),
        ("normals.exr", ".normals.exr"),
        ("room.normals.ply", ".ply"),
        ("room.jpeg", ".preview.jpg"),
    ],
)
def test_file_name_selects_exporter(file_name, expected_suffix):
    assert find_exporter(Path(file_name)).suffix == expected_suffix


@pytest.mark.parametrize("file_name", ["room.obj", "room.normals.png", "room.plan.exr", "ply"])
def test_unknown_file_name_is_rejected(file_name):
    with pytest.raises(InputError, match=f"{file_name}: unknown format"):
        find_exporter(Path(file_name))


def test_format_suffixes_start_with_exr_and_are_unique():
    suffixes = list_format_suffixes(["plan", "ply", "exr", "plan"])
    assert suffixes == (".depth.exr", ".normals.exr", ".plan.png", ".ply")


def test_unknown_format_name_is_rejected():
    with pytest.raises(InputError, match=r"'obj'.*exr, png, npy, ply, laz, glb, plan"):
        list_format_suffixes(["obj"])


@pytest.mark.parametrize("suffix", EXPORTERS)
def test_exporter_needs_only_its_required_map(make_box_room, tmp_path, suffix):
    depth, _ = make_box_room(32)
    source = ExportSource(DepthPanorama(RGB, depth))
    exporter = EXPORTERS[suffix]
    path = tmp_path / "no_suffix"
    if exporter.required_map == "depth":
        exporter.write(source, path)
        assert path.stat().st_size > 0
    else:
        with pytest.raises(InputError, match=f"no {exporter.required_map} map"):
            exporter.write(source, path)


def test_3d_exporters_share_one_ground_fit(make_box_room, tmp_path, monkeypatch):
    fit_ground_plane = Mock(wraps=point_map.fit_ground_plane)
    monkeypatch.setattr(point_map, "fit_ground_plane", fit_ground_plane)
    source = ExportSource(DepthPanorama(RGB, *make_box_room(32)))
    for suffix in ".ply", ".laz", ".glb", ".plan.png":
        EXPORTERS[suffix].write(source, tmp_path / f"room{suffix}")
    assert fit_ground_plane.call_count == 1


def test_mesh_without_faces_leaves_no_file(tmp_path):
    sky = Result(RGB, np.full((32, 64), np.inf, np.float32), None, None)
    with pytest.raises(InputError, match="no surface"):
        sky.save(tmp_path / "sky.glb")
    assert list(tmp_path.iterdir()) == []


def test_save_reflects_maps_edited_in_place(make_box_room, tmp_path):
    result = Result(RGB, *make_box_room(32), confidence=None)
    result.save(tmp_path / "full.ply")
    result.depth[:16] = np.nan
    result.save(tmp_path / "half.ply")
    assert (tmp_path / "half.ply").stat().st_size < 0.6 * (tmp_path / "full.ply").stat().st_size
