import numpy as np
import pytest
import trimesh

from panodepth import InputError
from panodepth.cli import main
from panodepth.worlds import AssetSources
from panodepth.worlds.assets.pack import read_pack, write_pack

RADIUS = 0.5


@pytest.fixture
def asset_directory(tmp_path):
    """Holds a sphere with more faces than any face budget."""
    trimesh.creation.icosphere(subdivisions=5, radius=RADIUS).export(tmp_path / "sofa.obj")
    return tmp_path


def test_pack_preserves_meshes_and_photos_and_renders(asset_directory, example_directory):
    path = asset_directory / "pack.npz"
    source_options = ["--assets", str(asset_directory), "--photos", str(example_directory)]
    assert main(["bake", str(path), *source_options]) == 0
    collection = read_pack(path)

    (mesh,) = collection.meshes
    assert 1000 < len(mesh.faces) <= 6000
    radii = np.linalg.norm(mesh.vertices - (0, 0, RADIUS), axis=1)
    np.testing.assert_allclose(radii, RADIUS, atol=0.01)
    area = trimesh.Trimesh(mesh.vertices, mesh.faces).area
    assert area == pytest.approx(4 * np.pi * RADIUS**2, rel=0.03)
    expected_photos = AssetSources(photos=example_directory).load_assets().photos
    assert np.abs(np.array(collection.photos, int) - expected_photos).mean() < 4

    options = ["--pack", str(path), "--count", "1", "--height", "16", "--workers", "1"]
    assert main(["render", str(asset_directory / "dataset"), *options]) == 0


def test_pack_fits_size_limit_or_is_not_written(asset_directory):
    collection = AssetSources(assets=asset_directory).load_assets()
    write_pack(asset_directory / "small.npz", collection, max_bytes=12_000)
    assert (asset_directory / "small.npz").stat().st_size <= 12_000
    with pytest.raises(InputError, match="do not fit"):
        write_pack(asset_directory / "none.npz", collection, max_bytes=100)
    assert not (asset_directory / "none.npz").exists()


def test_read_pack_rejects_damaged_file(tmp_path):
    (tmp_path / "pack.npz").write_text("invalid")
    with pytest.raises(InputError, match=r"pack\.npz: .*not an asset pack"):
        read_pack(tmp_path / "pack.npz")
