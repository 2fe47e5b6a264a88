"""Without `overwrite`, a job replaces or deletes only unmodified files that it wrote."""

import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

import panodepth
from panodepth.cli import main

pytestmark = pytest.mark.usefixtures("working_directory")
REPORT_PATH = Path("output/panodepth-report.jsonl")
COMMAND = ["predict", "inputs", "-o", "output", "--model", "box.onnx"]


@pytest.mark.parametrize(
    "suffixes",
    [[".preview.jpg"], [".preview.jpg", ".depth.exr", ".ply"]],
    ids=["alone", "siblings"],
)
def test_files_from_result_save_are_kept(
    run_job, input_path, get_result_path, read_files, suffixes
):
    result = panodepth.load("box.onnx").predict("inputs/photo.png")
    for suffix in suffixes:
        get_result_path(suffix).parent.mkdir(parents=True, exist_ok=True)
        result.save(get_result_path(suffix))
    expected = read_files()
    error = run_job(input_path, ["ply"], camera_height=3).error
    assert "did not write" in error
    assert "overwrite=True" in error
    assert read_files() == expected
    assert run_job(input_path, ["ply"], overwrite=True).status == "done"


@pytest.mark.parametrize("suffix", [".depth.exr", ".ply", ".preview.jpg"])
def test_result_edited_at_same_size_and_time_is_kept(
    run_job, input_path, get_result_path, edit_file, read_files, suffix
):
    run_job(input_path, ["ply"])
    path = get_result_path(suffix)
    status = path.stat()
    edit_file(path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    expected = read_files()
    assert f"{path} was modified" in run_job(input_path, camera_height=3).error
    assert read_files() == expected


def test_edited_result_is_reported_with_unchanged_settings(run_job, input_path, get_result_path):
    run_job(input_path, ["ply"])
    get_result_path(".ply").write_text("cleaned")
    assert run_job(input_path).status == "skipped"
    assert "was modified" in run_job(input_path, ["ply"]).error
    assert get_result_path(".ply").read_text() == "cleaned"


def test_touched_results_are_skipped(run_job, input_path, get_result_path):
    run_job(input_path)
    os.utime(get_result_path(".depth.exr"), (2e9, 2e9))
    assert run_job(input_path).status == "skipped"


@pytest.mark.parametrize("target_exists", [True, False])
def test_symbolic_link_is_kept(run_job, input_path, get_result_path, target_exists):
    run_job(input_path)
    path = get_result_path(".depth.exr")
    target = path.rename("moved.exr").absolute()
    path.symlink_to(target)
    if not target_exists:
        target.unlink()
    assert run_job(input_path, camera_height=3).status == "failed"
    assert path.is_symlink()


def test_foreign_frame_is_kept(run_job, read_files):
    run_job("inputs/video.mp4")
    Path("output/video.frames/000007.depth.exr").write_text("ground truth")
    expected = read_files()
    assert "did not write" in run_job("inputs/video.mp4", camera_height=3).error
    assert read_files() == expected


@pytest.mark.parametrize("overwrite", [False, True])
def test_nonconflicting_files_are_kept(run_job, overwrite):
    run_job("inputs/video.mp4")
    names = ["7.depth.exr", "000000.ply", "notes.txt", "../video.depth.exr"]
    paths = [Path("output/video.frames", name) for name in names]
    for path in paths:
        path.write_text("user data")
    assert run_job("inputs/video.mp4", camera_height=3, overwrite=overwrite).status == "done"
    assert [path.read_text() for path in paths] == ["user data"] * len(paths)


@pytest.mark.parametrize("suffix", [".depth.exr", ".ply"], ids=["edited", "created"])
def test_file_written_during_prediction_is_kept(run_job, read_files, monkeypatch, suffix):
    run_job("inputs/photo.png")
    path = Path(f"output/photo{suffix}")
    expected = read_files() | {path.name: b"user data"}
    original_predict = panodepth.Model.predict

    def write_and_predict(*arguments, **options):
        path.write_text("user data")
        os.utime(path, (2e9, 2e9))
        return original_predict(*arguments, **options)

    monkeypatch.setattr(panodepth.Model, "predict", write_and_predict)
    assert "during the run" in run_job("inputs/photo.png", ["ply"]).error
    assert read_files() == expected  # The earlier results are kept too.


@pytest.mark.parametrize("content", ["notes", '{"input": "mine"}', '{"reviewed": true}\n'])
def test_foreign_report_is_kept(read_files, capsys, content):
    REPORT_PATH.parent.mkdir()
    REPORT_PATH.write_text(content)
    assert main(COMMAND) == 1
    assert "not a report" in capsys.readouterr().err
    assert read_files() == {REPORT_PATH.name: content.encode()}
    assert main([*COMMAND, "--overwrite"]) == 0


def test_report_is_not_written_through_a_link():
    REPORT_PATH.parent.mkdir()
    Path("notes.txt").write_text("notes")
    REPORT_PATH.symlink_to("../notes.txt")
    assert main(COMMAND) == 1
    assert main([*COMMAND, "--overwrite"]) == 0
    assert Path("notes.txt").read_text() == "notes"


def test_truncated_report_is_replaced():
    main(COMMAND)
    REPORT_PATH.write_bytes(REPORT_PATH.read_bytes()[:-30])
    assert main(COMMAND) == 0


def test_record_is_versioned_and_later_version_is_rejected(run_job):
    run_job("inputs/photo.png")
    path = Path("output/photo.preview.jpg")
    with Image.open(path) as preview:
        record = json.loads(preview.info["comment"])
    assert list(record) == ["format_version", "path", "content", "settings", "files", "pending"]
    path.write_bytes(path.read_bytes().replace(b'"format_version":2', b'"format_version":9'))
    assert "format version" in run_job("inputs/photo.png").error
    assert run_job("inputs/photo.png", overwrite=True).status == "done"


def test_record_spans_several_comment_segments(run_job, monkeypatch):
    monkeypatch.setattr("panodepth.io.jpeg_comment.MAX_SEGMENT_BYTES", 50)
    run_job("inputs/video.mp4")
    assert run_job("inputs/video.mp4").status == "skipped"
    with Image.open("output/video.preview.jpg") as preview:
        assert preview.convert("L").width == 1024


def test_moved_input_keeps_its_results(run_job, input_path):
    run_job(input_path)
    moved_path = Path(shutil.move("inputs", "moved"), Path(input_path).name)
    assert run_job(moved_path, camera_height=3).status == "done"
