import io
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image

from panodepth.worlds.assets.classification import classify_mesh
from panodepth.worlds.assets.mesh_files import load_meshes

CATALOG = """license=CC0
name#1=Armchair
category#1=Living room
model#1=/chair/chair.obj
creator#1=Maker
width#1=80
depth#1=60
height#1=110
name#2=Missing
model#2=/missing/missing.obj
"""
TRIANGLE_OBJ = (
    "mtllib chair.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 1\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
)
RED = (200, 10, 10)


def write_sh3f(path):
    texture_file = io.BytesIO()
    Image.new("RGB", (4, 4), RED).save(texture_file, "PNG")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("PluginFurnitureCatalog.properties", CATALOG)
        archive.writestr("chair/chair.obj", TRIANGLE_OBJ)
        archive.writestr("chair/chair.mtl", "newmtl a\nmap_Kd red.png\n")
        archive.writestr("chair/red.png", texture_file.getvalue())


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_mesh_file_is_converted_to_z_up_with_base_at_origin(tmp_path, suffix):
    trimesh.creation.box((1.2, 0.7, 0.9)).export(tmp_path / f"oak_table.{suffix}")
    (mesh,) = load_meshes(tmp_path)
    np.testing.assert_allclose(mesh.vertices.min(0), (-0.6, -0.45, 0), atol=1e-6)
    np.testing.assert_allclose(mesh.vertices.max(0), (0.6, 0.45, 0.7), atol=1e-6)
    assert classify_mesh(mesh) == "table"


def test_sh3f_provides_size_texture_and_credit(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    write_sh3f(tmp_path / "library.sh3f")
    (parsed,) = load_meshes(tmp_path)
    assert "missing.obj" in caplog.text
    caplog.clear()
    (cached,) = load_meshes(tmp_path)
    assert not caplog.text  # The archive was not parsed again.
    for mesh in parsed, cached:
        np.testing.assert_allclose(mesh.compute_size(), (0.8, 0.6, 1.1), atol=1e-6)
        assert len(mesh.textures) == 1
        assert (mesh.textures == RED).all()
        assert mesh.credit == "Maker: CC0"
        assert classify_mesh(mesh) == "chair"


@pytest.mark.parametrize("name", ["bad.glb", "bad.obj", "bad.sh3f"])
def test_unreadable_mesh_file_is_logged_and_skipped(tmp_path, caplog, name):
    (tmp_path / name).write_text("invalid")
    trimesh.creation.box().export(tmp_path / "good.obj")
    assert [mesh.name for mesh in load_meshes(tmp_path)] == ["good"]
    assert name in caplog.text


def test_sh3f_loads_when_cache_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "missing")
    write_sh3f(tmp_path / "library.sh3f")
    assert [mesh.name for mesh in load_meshes(tmp_path)] == ["Living room/Armchair"]
