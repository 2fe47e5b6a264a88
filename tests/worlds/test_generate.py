import json
import subprocess
import sys
import time

import numpy as np
import pytest
import trimesh
from PIL import Image

from panodepth import InputError
from panodepth.cli import main
from panodepth.datasets.rendered import RenderedSet, list_finished_samples, read_manifest
from panodepth.errors import ParameterError
from panodepth.io.exr import read_exr
from panodepth.io.locking import DIRECTORY_LOCK, DirectoryLockedError, lock_directory
from panodepth.worlds import PRESETS, AssetSources, RenderConfig, render_dataset

# The options of the `rendered_dataset` fixture.
BASE_OPTIONS = ["--count", "8", "--seed", "3", "--height", "32", "--workers", "1"]
SMALL_CONFIG = RenderConfig(height=16, scene_type="old_town")


def run_render(directory, *options):
    return main(["render", str(directory), *BASE_OPTIONS, *map(str, options)])


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_render_dataset_in_processes_matches_serial_command(rendered_dataset, tmp_path):
    render_dataset(str(tmp_path), RenderConfig(seed=3, height=32), count=8, workers=2)
    assert read_files(tmp_path) == read_files(rendered_dataset)
    assert list_finished_samples(tmp_path) == list(range(8))


def test_job_locks_directory_until_killed_and_resumes_to_same_files(tmp_path, capsys):
    directory = tmp_path / "killed"
    count_options = ["--count", "10000"]
    command = [sys.executable, "-m", "panodepth", "render", directory]
    with subprocess.Popen([*command, *BASE_OPTIONS, *count_options, "--workers", "2"]) as process:
        try:
            while not (directory / "000000.json").exists() and process.poll() is None:
                time.sleep(0.01)
            assert run_render(directory) == 1
        finally:
            process.kill()
    assert "another panodepth job is writing" in capsys.readouterr().err
    time.sleep(1)  # for the workers to exit
    assert (directory / DIRECTORY_LOCK).exists()
    (directory / ".0123456789ab.partial.exr").write_text("incomplete")
    modification_time = (directory / "000000.jpg").stat().st_mtime_ns

    options = [*count_options, "--limit", max(list_finished_samples(directory)) + 4]
    assert run_render(directory, *options) == 0
    assert run_render(tmp_path / "uninterrupted", *options) == 0
    assert read_files(directory) == read_files(tmp_path / "uninterrupted")
    assert (directory / "000000.jpg").stat().st_mtime_ns == modification_time


@pytest.mark.parametrize("test_count", [0, 1])
def test_locked_directory_is_rejected_and_unchanged(tmp_path, test_count):
    with lock_directory(tmp_path), pytest.raises(DirectoryLockedError):
        render_dataset(tmp_path, SMALL_CONFIG, count=1, test_count=test_count, workers=1)
    assert read_files(tmp_path) == {}


def test_directory_with_only_stale_lock_counts_as_empty(tmp_path):
    (tmp_path / DIRECTORY_LOCK).touch()
    render_dataset(tmp_path, SMALL_CONFIG, count=1, workers=1)
    assert list_finished_samples(tmp_path) == [0]


def test_other_settings_and_unrelated_files_are_rejected(rendered_dataset, tmp_path, capsys):
    assert run_render(rendered_dataset, "--seed", 4) == 1
    assert "another seed value (3, not 4)" in capsys.readouterr().err
    assert run_render(rendered_dataset, "--test", 1) == 1
    assert "without splits" in capsys.readouterr().err
    (tmp_path / "000000.jpg").write_text("unrelated")
    assert run_render(tmp_path) == 1
    assert "not a rendered data set" in capsys.readouterr().err
    assert read_files(tmp_path) == {"000000.jpg": b"unrelated"}


def test_every_flag_is_stored_under_its_documented_key(tmp_path):
    options = """--count 2 --limit 1 --seed 9 --height 16 --places field --variant traffic
        --motion fixed --frames 2 --stereo 0.1 --normals world --max-depth 30 --camera real
        --camera-heights 1 2"""
    assert run_render(tmp_path, *options.split()) == 0
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest.pop("generator") >= 3
    assert manifest == {
        "format_version": 1,
        "seed": 9,
        "height": 16,
        "places": "field",
        "variant": "traffic",
        "motion": "fixed",
        "frames": 2,
        "stereo": 0.1,
        "normals": "world",
        "max_depth": 30,
        "camera": "real",
        "split": "train",
        "camera_heights": [1, 2],
        **dict.fromkeys(["assets", "skies", "photos", "pack", "textures"]),
        "count": 2,
        "credits": ["panodepth: Apache-2.0"],
    }
    metadata = json.loads((tmp_path / "000000.json").read_text())
    assert set(metadata) == {"scene", "place", "frame", "seconds", "hour", "position", "rotation"}


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("seed", -1),
        ("height", 8),
        ("height", 32.0),
        ("scene_type", "moon"),
        ("variant", "unknown"),
        ("frame_count", 0),
        ("stereo_baseline", -1),
        ("max_depth", float("nan")),
        ("camera_height_range", (2, 1)),
    ],
)
def test_config_rejects_invalid_value(parameter, value):
    with pytest.raises(ParameterError, match=f"^{parameter} is"):
        RenderConfig(**{parameter: value})


@pytest.mark.parametrize(
    "parameter", ["count", "validation_count", "test_count", "limit", "workers"]
)
def test_render_dataset_rejects_negative_number(tmp_path, parameter):
    with pytest.raises(ParameterError, match=f"^{parameter} is -1"):
        render_dataset(tmp_path, **{parameter: -1})


@pytest.mark.parametrize("scene_type", ["home", "old_town"])
def test_cameras_are_within_requested_heights(tmp_path, scene_type):
    options = ["--places", scene_type, "--camera-heights", 2.3, 2.5]
    assert run_render(tmp_path, *options, "--count", 3) == 0
    assert run_render(tmp_path, *options, "--count", 6) == 0  # The range matches the manifest's.
    nadir_depths = [RenderedSet(tmp_path).read(index).depth[-1].mean() for index in range(6)]
    assert 2.25 < np.median(nadir_depths) < 2.55


def test_impossible_camera_height_is_reported(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("panodepth.worlds.views.MAX_BUILD_ATTEMPTS", 3)
    assert run_render(tmp_path, "--places", "home", "--camera-heights", 40, 40) == 1
    expected = "home scenes has space for a camera at 40 to 40 m; change --camera-heights; or"
    assert f"{expected} change --places" in capsys.readouterr().err


def test_sources_are_used_and_recorded(rendered_dataset, example_directory, tmp_path):
    trimesh.creation.box((0.5, 0.9, 0.5)).export(tmp_path / "chair.obj")
    directory = tmp_path / "dataset"
    options = ["--assets", tmp_path, "--skies", example_directory, "--photos", example_directory]
    assert run_render(directory, *options, "--count", 1) == 0
    manifest = read_manifest(directory)
    assert manifest["photos"]
    assert "licence not stated" in manifest["credits"]
    assert read_files(directory)["000000.jpg"] != read_files(rendered_dataset)["000000.jpg"]


def test_missing_source_is_reported(tmp_path, capsys):
    assert run_render(tmp_path / "dataset", "--skies", tmp_path / "missing") == 1
    assert "no skies found" in capsys.readouterr().err


def test_changed_source_files_are_reloaded_in_same_process(tmp_path):
    sources = AssetSources(textures=tmp_path / "textures")
    (tmp_path / "textures" / "paving").mkdir(parents=True)
    for color in "green", "magenta":
        for kind in "paving", "asphalt", "rough", "ground", "stones", "bricks":
            (sources.textures / kind).mkdir(exist_ok=True)
            Image.new("RGB", (8, 8), color).save(sources.textures / kind / "a.png")
        render_dataset(tmp_path / color, SMALL_CONFIG, sources, count=1, workers=1)
    green_image = read_files(tmp_path / "green")["000000.jpg"]
    assert green_image != read_files(tmp_path / "magenta")["000000.jpg"]


def test_omnihorizon_preset_renders_stereo_splits(tmp_path):
    assert PRESETS["omnihorizon"].config.height == 512
    options = ["--preset", "omnihorizon", "--height", "32", "--limit", "1", "--workers", "1"]
    assert main(["render", str(tmp_path), *options]) == 0
    directories = [tmp_path / split for split in ("train", "validation", "test")]
    assert [read_manifest(directory)["count"] for directory in directories] == [20685, 3650, 1520]
    records = [json.loads((directory / "000000.json").read_text()) for directory in directories]
    assert len({record["scene"] for record in records}) == 3
    assert len({tuple(record["position"]) for record in records}) == 3
    depth = read_exr(tmp_path / "train" / "000000.depth.exr")
    assert depth.shape == (64, 64)
    assert depth.max() == 150
    assert (depth[:32] != depth[32:]).any()
    with pytest.raises(InputError, match="several splits"):
        RenderedSet(tmp_path)


def test_stereo_world_normals_and_max_depth_read_back_as_default_sample(tmp_path):
    options = ["--places", "suburb", "--count", 2]
    assert run_render(tmp_path / "default", *options) == 0
    storage_options = ["--normals=world", "--max-depth=20", "--stereo=1e-9"]
    assert run_render(tmp_path / "other", *options, *storage_options) == 0
    expected = RenderedSet(tmp_path / "default").read(1)
    actual = RenderedSet(tmp_path / "other").read(1)
    is_clipped = np.isfinite(expected.depth) & (expected.depth >= 20)
    assert is_clipped.any()
    assert np.isinf(expected.depth).any()
    np.testing.assert_allclose(
        actual.depth, np.where(is_clipped, np.nan, expected.depth), rtol=1e-4
    )
    np.testing.assert_allclose(actual.normals, expected.normals, atol=2e-3)


def test_later_format_version_is_rejected(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="format version"):
        read_manifest(tmp_path)
