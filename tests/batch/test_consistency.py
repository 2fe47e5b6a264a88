"""After any run, all of an input's results are those of a clean run."""

import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

import panodepth
from panodepth.batch.settings import compute_settings_digest
from panodepth.cli import main
from panodepth.io.exr import read_exr

pytestmark = pytest.mark.usefixtures("working_directory")
FORMATS = ["ply", "png", "npy"]
OPTION_VALUES = {
    "camera_height": 2,
    "fov": 180,
    "horizon": 0.4,
    "stereo": True,
    "mask": Path("inputs/photo.png"),
    "nadir": 20,
    "level": False,
    "force": True,
}


@pytest.fixture
def distant_depth_video(write_video):
    """Only the third of its four frames has depth beyond 65.5 m, where it is red."""
    frames = [np.array(Image.open("inputs/photo.png")) for _ in range(4)]
    frames[2][4:8, 12:20] = (255, 0, 0)
    return write_video("inputs/far.mp4", frames)


def read_png(path):
    """Return the depth in meters, and the scale."""
    with Image.open(path) as image:
        scale = float(image.info["units_per_metre"])
        return np.asarray(image) / scale, scale


@pytest.mark.parametrize(
    "options",
    [{"camera_height": 3}, {"camera_height": 3, "overwrite": True}, {"every": 2}, {"nadir": 20}],
    ids=str,
)
def test_rerun_regenerates_existing_formats(run_job, input_path, read_files, options):
    run_job(input_path, FORMATS)
    assert run_job(input_path, ["plan"], **options).status == "done"
    run_job(input_path, [*FORMATS, "plan"], output="clean", **options)
    assert read_files() == read_files("clean")


def test_changed_input_regenerates_existing_formats(run_job, read_files):
    run_job("inputs/photo.png", FORMATS)
    Image.new("RGB", (64, 32), "gray").save("inputs/photo.png")
    outcome = run_job("inputs/photo.png")
    assert Path("output/photo.ply") in outcome.outputs
    run_job("inputs/photo.png", FORMATS, output="clean")
    assert read_files() == read_files("clean")


def test_model_without_a_head_deletes_its_old_maps(run_job, input_path, read_files):
    model = onnx.load("box.onnx")
    model.graph.output.pop()  # normals
    onnx.save(model, "depth_only.onnx")
    run_job(input_path, FORMATS)
    assert run_job(input_path, model="depth_only.onnx").status == "done"
    run_job(input_path, FORMATS, output="clean", model="depth_only.onnx")
    assert read_files() == read_files("clean")


def test_deleted_format_is_not_regenerated(run_job, input_path, read_files):
    run_job(input_path, ["ply", "png"])
    for path in list(Path("output").rglob("*.ply")):
        path.unlink()
    assert run_job(input_path).status == "skipped"
    run_job(input_path, camera_height=3)
    run_job(input_path, ["png"], output="clean", camera_height=3)
    assert read_files() == read_files("clean")


def test_overwriting_a_video_with_an_image_deletes_its_frames(run_job, read_files):
    run_job("inputs/video.mp4")
    image_path = shutil.copy("inputs/photo.png", "inputs/video.png")
    assert "another input's result" in run_job(image_path).error
    run_job(image_path, overwrite=True)
    run_job(image_path, output="clean")
    assert read_files() == read_files("clean")


@pytest.mark.parametrize("name", [field.name for field in fields(panodepth.Options)])
def test_every_option_changes_the_settings_digest(name):
    digests = set()
    for options in {"fov": 360}, {"fov": 360, name: OPTION_VALUES[name]}:
        prediction_options = panodepth.Options(**options)
        digests.add(
            compute_settings_digest(Path("box.onnx"), prediction_options, every=1, png_scale=None)
        )
    assert len(digests) == 2


def test_video_has_one_png_scale_that_fits_all_frames(run_job, distant_depth_video):
    run_job(distant_depth_video, ["png"])
    max_depths = []
    for index in range(4):
        depth, scale = read_png(f"output/far.frames/{index:06d}.depth.png")
        expected = read_exr(Path(f"output/far.frames/{index:06d}.depth.exr"))
        assert scale == 100
        np.testing.assert_allclose(depth, expected, atol=0.0051)
        max_depths.append(expected.max())
    assert max_depths[0] < 65 < max_depths[2]


def test_png_scale_applies_to_all_job_outputs(distant_depth_video):
    command = ["predict", "inputs", "-o", "output", "--model", "box.onnx"]
    assert main([*command, "--format", "png"]) == 0
    assert main([*command, "--png-scale", "4000"]) == 0
    assert [read_png(path)[1] for path in Path("output").rglob("*.png")] == [4000] * 7
    depth, _ = read_png("output/far.frames/000002.depth.png")
    expected = read_exr(Path("output/far.frames/000002.depth.exr"))
    expected[expected > 65535 / 4000] = 0
    assert (expected == 0).any()
    np.testing.assert_allclose(depth, expected, atol=0.0002)


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf])
def test_invalid_png_scale_is_rejected(scale):
    with pytest.raises(panodepth.InputError, match="png_scale is"):
        panodepth.predict_many("inputs", "output", png_scale=scale)


def test_result_save_takes_a_png_scale():
    result = panodepth.load("box.onnx").predict("inputs/photo.png")
    result.save("photo.png", png_scale=512)
    depth, scale = read_png("photo.png")
    assert scale == 512
    np.testing.assert_allclose(depth, result.depth, atol=0.001)
