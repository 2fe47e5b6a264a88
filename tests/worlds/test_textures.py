import numpy as np
import pytest
from PIL import Image

from panodepth.cli import main
from panodepth.datasets.rendered import RenderedSet, read_manifest
from panodepth.worlds.assets.library import AssetLibrary
from panodepth.worlds.assets.pack import read_pack
from panodepth.worlds.assets.sources import AssetSources
from panodepth.worlds.assets.texture_files import TEXTURE_KINDS, load_textures, read_texture
from panodepth.worlds.sampling import SceneSampler

GREEN = (20, 200, 20)
MAGENTA = (220, 20, 220)
RENDER_OPTIONS = ["--places", "old_town", "--count", "1", "--height", "16", "--workers", "1"]


def write_texture(path, color=GREEN):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), color).save(path)


def run_render(output_directory, *options):
    return main(["render", str(output_directory), *RENDER_OPTIONS, *map(str, options)])


def test_textures_change_colors_but_not_depth(tmp_path):
    samples = []
    for name, color in ("green", GREEN), ("magenta", MAGENTA):
        for kind in TEXTURE_KINDS:
            write_texture(tmp_path / name / kind / "a.png", color)
        assert run_render(tmp_path / f"{name}_dataset", "--textures", tmp_path / name) == 0
        assert read_manifest(tmp_path / f"{name}_dataset")["textures"]
        samples.append(RenderedSet(tmp_path / f"{name}_dataset").read(0))
    green, magenta = samples
    green_excess = [(sample.rgb[8:] @ (-0.5, 1, -0.5)).mean() for sample in samples]
    assert green_excess[0] > green_excess[1] + 20
    np.testing.assert_array_equal(green.depth, magenta.depth)


def test_every_kind_is_sampled_with_finite_gains():
    red = np.full((8, 8, 3), (255, 0, 0), np.uint8)  # two of its mean channels are zero
    library = AssetLibrary(photographed_textures={kind: [red] for kind in TEXTURE_KINDS})
    sampler = SceneSampler(np.random.default_rng(0), library)
    sample_functions = (
        sampler.materials.sample_wall,
        sampler.materials.sample_floor,
        sampler.materials.sample_furniture_finish,
        sampler.materials.sample_paving,
        sampler.materials.sample_asphalt,
    )
    materials = [sample_material() for sample_material in sample_functions * 300]
    used_indices = {material.texture_index for material in materials}
    assert {indices[0] for indices in library.atlas.photographed_indices.values()} <= used_indices
    assert np.isfinite(materials).all()


@pytest.mark.parametrize(
    ("name", "mode", "size"),
    [
        ("a.jpg", "RGB", (700, 700)),
        ("a.png", "L", (1, 1)),
        ("a.png", "LA", (30, 20)),
        ("a.png", "P", (2000, 3)),
        ("a.tif", "CMYK", (3, 2000)),
        ("a.webp", "RGBA", (64, 64)),
    ],
)
def test_any_image_becomes_square_rgb(tmp_path, name, mode, size):
    Image.new("RGB", size, (102, 102, 102)).convert(mode).save(tmp_path / name)
    texture = read_texture(tmp_path / name)
    assert (texture.shape, texture.dtype) == ((256, 256, 3), np.uint8)
    np.testing.assert_allclose(texture, 102, atol=2)


def test_transparent_pixels_take_mean_opaque_color(tmp_path):
    rgba = np.zeros((8, 8, 4), np.uint8)
    rgba[:4] = (*GREEN, 255)
    Image.fromarray(rgba).save(tmp_path / "a.png")
    assert (read_texture(tmp_path / "a.png") == GREEN).all()


def test_wide_image_is_repeated_and_stored_bottom_row_first(tmp_path):
    rgb = np.full((128, 256, 3), GREEN, np.uint8)
    rgb[64:] = MAGENTA
    Image.fromarray(rgb).save(tmp_path / "a.png")
    column = read_texture(tmp_path / "a.png")[32::64, 0]
    np.testing.assert_array_equal(column, [MAGENTA, GREEN, MAGENTA, GREEN])


def test_unreadable_texture_is_logged_and_other_files_are_ignored(tmp_path, caplog):
    write_texture(tmp_path / "wood" / "oak" / "good.png")
    write_texture(tmp_path / ".thumbnails" / "good.png")
    (tmp_path / "wood" / "bad.png").write_text("not an image")
    (tmp_path / "LICENSE.txt").write_text("CC0")
    counts = {kind: len(images) for kind, images in load_textures(tmp_path).items()}
    assert counts == {"wood": 1}
    assert "bad.png" in caplog.text


@pytest.mark.parametrize(
    ("entries", "expected_message"),
    [
        ([], "textures: no textures found"),
        (["wood/"], "textures: no textures found"),
        (["wood/a.png", "tiles/"], "tiles: no textures found"),
        (["wood/a.png", "marble/a.png"], "unknown texture kind 'marble'"),
        (["a.png"], "a.png: not in a subdirectory"),
    ],
)
def test_invalid_directory_error_lists_kinds(tmp_path, capsys, entries, expected_message):
    directory = tmp_path / "textures"
    for entry in entries:
        if entry.endswith("/"):
            (directory / entry).mkdir(parents=True)
        else:
            write_texture(directory / entry)
    assert run_render(tmp_path / "dataset", "--textures", directory) == 1
    message = capsys.readouterr().err
    assert expected_message in message
    assert ", ".join(TEXTURE_KINDS) in message
    assert not (tmp_path / "dataset").exists()


def test_digest_depends_on_content_and_kind_but_not_location(tmp_path):
    def compute_digest(name, kind, color):
        write_texture(tmp_path / name / kind / "a.png", color)
        return AssetSources(textures=tmp_path / name).compute_digests()["textures"]

    original = compute_digest("original", "wood", GREEN)
    assert compute_digest("copy", "wood", GREEN) == original
    assert compute_digest("other_kind", "tiles", GREEN) != original
    assert compute_digest("other_color", "wood", MAGENTA) != original


def test_pack_keeps_textures_and_combines_with_directory(tmp_path):
    rgb = np.full((256, 256, 3), GREEN, np.uint8)
    rgb[128:] = MAGENTA
    write_texture(tmp_path / "baked" / "tiles" / "a.png")
    Image.fromarray(rgb).save(tmp_path / "baked" / "tiles" / "b.png")
    write_texture(tmp_path / "baked" / "wood" / "a.png", MAGENTA)
    pack = tmp_path / "pack.npz"
    assert main(["bake", str(pack), "--textures", str(tmp_path / "baked")]) == 0
    with np.load(pack) as arrays:
        assert arrays["format_version"] == 2
    actual = read_pack(pack).textures
    expected = load_textures(tmp_path / "baked")
    assert actual.keys() == expected.keys()
    for kind in expected:
        assert np.abs(np.array(actual[kind], int) - expected[kind]).mean() < 3

    write_texture(tmp_path / "additional" / "wood" / "a.png")
    combined = AssetSources(pack=pack, textures=tmp_path / "additional").load_assets().textures
    assert {kind: len(images) for kind, images in combined.items()} == {"tiles": 2, "wood": 2}
