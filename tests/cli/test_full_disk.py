"""Commands whose writes fail. A limit on file size cuts a write short, as a full disk does."""

import resource
import shutil
from pathlib import Path

import onnx
import pytest

from panodepth.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v0_5_0"


@pytest.fixture
def run_with_size_limit(capsys):
    def run(max_bytes, *arguments):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
        try:
            status = main([*map(str, arguments)])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        (error_line,) = capsys.readouterr().err.splitlines()
        assert status == 1
        assert "File too large" in error_line

    return run


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def test_render_leaves_only_complete_files(run_with_size_limit, rendered_dataset, tmp_path):
    command = ["render", str(tmp_path), "--count=8", "--seed=3", "--height=32", "--workers=1"]
    expected = read_files(rendered_dataset)
    run_with_size_limit(len(expected["000000.jpg"]) - 100, *command)
    assert read_files(tmp_path).items() <= expected.items()


def test_render_keeps_contact_sheet(run_with_size_limit, rendered_dataset, tmp_path):
    shutil.copytree(rendered_dataset, tmp_path, dirs_exist_ok=True)
    command = ["render", tmp_path, "--count=8", "--seed=3", "--height=32", "--workers=1"]
    run_with_size_limit((rendered_dataset / "sheet.jpg").stat().st_size - 100, *command)
    assert read_files(tmp_path) == read_files(rendered_dataset)


def test_train_keeps_checkpoint(run_with_size_limit, rendered_dataset, tmp_path):
    command = ["train", str(rendered_dataset), str(tmp_path), "--recipe", "tiny"]
    assert main([*command, "--steps", "1"]) == 0
    expected = read_files(tmp_path)
    run_with_size_limit(100_000, *command, "--steps", 2)
    assert read_files(tmp_path) == expected


def test_evaluate_keeps_complete_report(run_with_size_limit, tmp_path):
    command = ["evaluate", str(FIXTURES / "rendered"), "-o", str(tmp_path), "--raw"]
    command += ["--model", str(FIXTURES / "model.onnx")]
    assert main(command) == 0
    expected = read_files(tmp_path)
    run_with_size_limit(5000, *command, "--protocol", "outdoor")
    assert read_files(tmp_path) == expected


def test_bake_leaves_no_file(run_with_size_limit, example_directory, tmp_path):
    run_with_size_limit(5000, "bake", tmp_path / "pack.npz", "--photos", example_directory)
    assert read_files(tmp_path) == {}


def test_export_leaves_no_file(run_with_size_limit, tmp_path, monkeypatch):
    graph = onnx.load(FIXTURES / "model.onnx")
    # Tracing takes seconds.
    monkeypatch.setattr("panodepth.models.export.export._trace_model", lambda *_: graph)
    run_with_size_limit(5000, "export", FIXTURES / "last.ckpt", tmp_path / "model.onnx")
    assert read_files(tmp_path) == {}
