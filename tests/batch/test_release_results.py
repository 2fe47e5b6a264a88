"""A results directory written by release 0.5.0 is recognized and resumed."""

import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

import panodepth

FORMATS = ["png", "ply"]


@pytest.fixture
def release_pipeline(monkeypatch):
    """Without this, every input of an earlier pipeline version is recomputed."""
    monkeypatch.setattr("panodepth.batch.settings.PIPELINE_VERSION", 2)


def mark_stale(preview_path, suffixes):
    """Record `suffixes` as 0.5.0 did for stale formats and unfinished videos."""
    status = preview_path.stat()
    with Image.open(preview_path) as preview:
        record = json.loads(preview.info["comment"])
        record["sizes"] |= dict.fromkeys(suffixes, -1)
        preview.load()
        preview.save(preview_path, quality=90, comment=json.dumps(record))
    os.utime(preview_path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("copy_function", [shutil.copy2, shutil.copyfile])
def test_unchanged_inputs_are_skipped(release_directory, release_pipeline, copy_function):
    shutil.copytree("output", "copy", copy_function=copy_function)
    outcomes = panodepth.predict_many("inputs", "copy", FORMATS, model="box.onnx")
    assert [outcome.status for outcome in outcomes] == ["skipped", "skipped"]


def test_new_settings_regenerate_all_formats(run_job, input_path, read_files):
    assert run_job(input_path, camera_height=3).status == "done"
    run_job(input_path, FORMATS, output="clean", camera_height=3)
    assert read_files("clean").items() <= read_files().items()


def test_deleted_result_is_regenerated(run_job, release_pipeline, input_path, get_result_path):
    get_result_path(".depth.exr").unlink()
    assert run_job(input_path).status == "done"
    assert get_result_path(".depth.exr").exists()


@pytest.mark.parametrize("suffix", [".depth.exr", ".ply", ".preview.jpg"])
def test_edited_result_is_kept(run_job, input_path, get_result_path, edit_file, read_files, suffix):
    edit_file(get_result_path(suffix))
    expected = read_files()
    assert get_result_path(suffix).name in run_job(input_path, camera_height=3).error
    assert read_files() == expected


def test_reencoded_preview_is_kept_whatever_its_time(run_job):
    path = Path("output/photo.preview.jpg")
    status = path.stat()
    with Image.open(path) as preview:
        preview.rotate(180).save(path)  # keeps the comment
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.name in run_job("inputs/photo.png", camera_height=3).error


def test_stale_format_is_regenerated(run_job, release_pipeline):
    mark_stale(Path("output/photo.preview.jpg"), [".ply"])
    outcome = run_job("inputs/photo.png")
    assert outcome.status == "done"
    assert Path("output/photo.ply") in outcome.outputs


def test_unfinished_video_is_resumed(run_job, release_pipeline):
    preview_path = Path("output/video.preview.jpg")
    mark_stale(preview_path, [".depth.exr", ".normals.exr", ".depth.png", ".ply"])
    os.utime(preview_path, (1e9, 1e9))  # written before the frames
    assert run_job("inputs/video.mp4").status == "done"


def test_video_with_mixed_png_scales_is_regenerated(run_job, release_pipeline):
    path = Path("output/video.frames/000001.depth.png")
    status = path.stat()
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("units_per_metre", "100")
    Image.new("I;16", (32, 16)).save(path, pnginfo=metadata)
    path.write_bytes(path.read_bytes().ljust(status.st_size, bytes(1)))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run_job("inputs/video.mp4", FORMATS).status == "done"
    with Image.open(path) as image:
        assert image.info["units_per_metre"] == "1000"
