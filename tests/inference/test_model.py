import shutil

import numpy as np
import pytest
from PIL import Image

import panodepth
from panodepth.io.exr import read_exr
from panodepth.runtime.pretrained import DEFAULT_MODEL_PATH
from panodepth.sphere.rays import compute_pixel_rays
from panodepth.worlds.assets.library import AssetLibrary
from panodepth.worlds.config import RenderConfig
from panodepth.worlds.views import render_scene


@pytest.fixture(scope="module")
def city_result(default_model, example_directory):
    return default_model.predict(example_directory / "city.jpg")


@pytest.mark.parametrize("name", ["room", "city"])
@pytest.mark.parametrize(("width", "height"), [(64, 32), (512, 256), (1001, 500), (2048, 1024)])
def test_maps_have_documented_shapes_and_ranges(
    default_model, example_directory, name, width, height
):
    image = Image.open(example_directory / f"{name}.jpg").resize((width, height))
    result = default_model.predict(image)
    assert result.depth.shape == result.confidence.shape == (height, width)
    assert result.normals.shape == (height, width, 3)
    assert result.depth.dtype == result.normals.dtype == result.confidence.dtype == np.float32
    assert result.depth.min() > 0.1
    assert result.depth[np.isfinite(result.depth)].max() < 2000
    assert 0 <= result.confidence.min() <= result.confidence.max() <= 1
    np.testing.assert_allclose(np.linalg.norm(result.normals, axis=-1), 1, atol=1e-4)
    assert (result.normals * compute_pixel_rays(height, width)).sum(-1).max() < 0


def test_examples_have_plausible_floor_ceiling_sky_and_seam(example_directory, city_result):
    room_result = panodepth.predict(example_directory / "room.jpg")
    assert np.isfinite(room_result.depth).all()
    assert np.isinf(city_result.depth[:40]).all()
    assert room_result.normals[-20:, :, 2].mean() > 0.95
    assert room_result.normals[:20, :, 2].mean() < -0.95
    for pole_row in room_result.depth[0], room_result.depth[-1], city_result.depth[-1]:
        assert 0.7 < pole_row.min() <= pole_row.max() < min(2.5, 1.02 * pole_row.min())
    gradients = np.abs(np.log(room_result.depth / np.roll(room_result.depth, 1, axis=1)))
    assert gradients[:, 0].mean() < 3 * gradients.mean()


def test_default_model_is_accurate_on_test_renders(default_model):
    library = AssetLibrary()
    absrel_errors = []
    config = RenderConfig(split="test", frame_count=1)
    for scene_index in range(9):
        for view in render_scene(library, config, scene_index):
            ground_truth = view.sample.depth
            depth = default_model.predict(view.sample.rgb).depth.clip(max=20)
            near_mask = ground_truth < 20
            absrel_errors.append(np.abs(depth[near_mask] / ground_truth[near_mask] - 1).mean())
    assert np.median(absrel_errors) < 0.12


def test_camera_height_sets_scale(default_model, example_directory):
    path = example_directory / "city.jpg"
    depth_at_1_meter = default_model.predict(path, camera_height=1).depth
    depth = default_model.predict(path, camera_height=2.5).depth
    np.testing.assert_allclose(depth, 2.5 * depth_at_1_meter, rtol=1e-5)
    assert depth_at_1_meter[-1].mean() == pytest.approx(1, rel=0.05)


def test_save_selects_map_and_format_by_file_name(city_result, tmp_path):
    for name in "a.exr", "a.normals.exr", "a.confidence.npy", "b.NPY":
        city_result.save(tmp_path / name)
    np.testing.assert_array_equal(read_exr(tmp_path / "a.exr"), city_result.depth)
    np.testing.assert_allclose(read_exr(tmp_path / "a.normals.exr"), city_result.normals, atol=1e-3)
    np.testing.assert_array_equal(np.load(tmp_path / "a.confidence.npy"), city_result.confidence)
    np.testing.assert_array_equal(np.load(tmp_path / "b.NPY"), city_result.depth)
    with pytest.raises(panodepth.InputError, match="unknown format"):
        city_result.save(tmp_path / "a.xyz")


@pytest.mark.parametrize("make_source", [str, Image.open])
def test_save_refuses_to_replace_input(default_model, example_directory, tmp_path, make_source):
    path = shutil.copy(example_directory / "room.jpg", tmp_path)
    result = default_model.predict(make_source(path))
    with pytest.raises(panodepth.InputError, match="is the input image"):
        result.save(path)


@pytest.mark.parametrize("byte_count", [0, 100, 5_000_000])
def test_truncated_model_file_is_rejected(tmp_path, byte_count):
    path = tmp_path / "truncated.onnx"
    path.write_bytes(DEFAULT_MODEL_PATH.read_bytes()[:byte_count])
    with pytest.raises(panodepth.InputError, match=r"truncated\.onnx: damaged"):
        panodepth.load(path)


def test_bit_flip_in_weights_is_detected(tmp_path):
    content = bytearray(DEFAULT_MODEL_PATH.read_bytes())
    content[len(content) // 2] ^= 1
    path = tmp_path / "corrupt.onnx"
    path.write_bytes(content)
    with pytest.raises(panodepth.InputError, match=r"corrupt\.onnx: damaged"):
        panodepth.load(path)
