"""Kills, Ctrl+C and full disks."""

import errno
import gc
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import panodepth
from panodepth.cli import main

pytestmark = pytest.mark.usefixtures("working_directory")
FRAME_COUNT = 2000
# Reports each frame as it is predicted, and otherwise runs the command unchanged.
REPORTING_SCRIPT = """
import signal, sys, panodepth.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
predict_video = panodepth.Model.predict_video
def report_frames(*arguments, **options):
    for result in predict_video(*arguments, **options):
        print("frame", flush=True)
        yield result
panodepth.Model.predict_video = report_frames
sys.exit(panodepth.cli.main())
"""


@contextmanager
def limit_file_size(byte_count):
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


@pytest.fixture
def kill_states(run_job, input_path, monkeypatch):
    """Copies of `output` from just before each rename and deletion of a rerun at a new scale."""
    run_job(input_path, ["png"])
    shutil.copytree("output", "before")
    states = []

    def copy_before(function):
        def copy_and_call(path, *arguments, **options):
            if path.exists():
                states.append(shutil.copytree("output", f"state{len(states)}"))
            return function(path, *arguments, **options)

        return copy_and_call

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_before(Path.replace))
        patch.setattr(Path, "unlink", copy_before(Path.unlink))
        run_job(input_path, camera_height=3)
    return states


def test_kill_never_mixes_results_and_rerun_recovers(run_job, input_path, kill_states, read_files):
    run_job(input_path, ["png"], output="clean", camera_height=3)
    old_files = read_files("before")
    new_files = read_files("clean")
    assert len(kill_states) > len(new_files)
    for directory in kill_states:
        files = read_files(directory)
        maps = {(name, files[name]) for name in new_files if name in files and "jpg" not in name}
        assert maps <= old_files.items() or maps <= new_files.items()
        assert run_job(input_path, output=directory, camera_height=3).status != "failed"
        assert read_files(directory) == new_files


def test_result_edited_after_a_kill_is_kept(run_job, input_path, kill_states, edit_file):
    edited_count = 0
    for directory in kill_states:
        for path in sorted(Path(directory).rglob("*.depth.exr"))[:1]:
            edit_file(path)
            assert "was modified" in run_job(input_path, output=directory, nadir=5).error
            edited_count += 1
    assert edited_count > 2


def test_ctrl_c_stops_a_video(write_video):
    write_video("long.mp4", [np.asarray(Image.open("inputs/photo.png"))] * FRAME_COUNT)
    command = [sys.executable, "-c", REPORTING_SCRIPT, "predict", "long.mp4", "--model", "box.onnx"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, error_output = process.communicate()
    assert process.returncode == 130
    assert not error_output
    assert len(list(Path("long.frames").glob("*.depth.exr"))) < FRAME_COUNT
    assert not list(Path().rglob("*.partial.*"))


def test_full_disk_keeps_earlier_results(run_job, input_path, read_files, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    run_job(input_path)
    expected = read_files()
    monkeypatch.setattr("panodepth.exporters.point_cloud.write_ply", raise_disk_full)
    with pytest.raises(OSError, match="No space left"):
        run_job(input_path, ["ply"], camera_height=3)
    assert read_files() == expected


def test_failed_report_write_names_the_file_and_leaves_complete_lines(capsys):
    command = ["predict", "inputs", "-o", "output", "--model", "box.onnx"]
    main(command)
    with limit_file_size(200):
        exit_status = main(command)
    assert exit_status == 1
    (error_line,) = capsys.readouterr().err.splitlines()
    assert "panodepth-report.jsonl" in error_line
    assert Path("output/panodepth-report.jsonl").read_text().endswith("}\n")


@pytest.mark.parametrize("name", ["photo.exr", "photo.laz"])
def test_failed_write_raises_nothing_during_garbage_collection(monkeypatch, name):
    def raise_disk_full(path, content):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    result = panodepth.load("box.onnx").predict("inputs/photo.png")
    unraisable_errors = []
    monkeypatch.setattr(sys, "unraisablehook", unraisable_errors.append)
    monkeypatch.setattr(Path, "write_bytes", raise_disk_full)
    with pytest.raises(OSError) as error_info:
        result.save(name)
    error_info.value.reference_cycle = error_info.value  # as a failed future creates
    del error_info
    gc.collect()
    assert not unraisable_errors


@pytest.mark.parametrize("suffix", ["exr", "png", "npy", "ply", "laz", "glb", "plan.png", "jpg"])
def test_failed_write_keeps_its_errno(suffix):
    """A job recognizes a full disk by its errno."""
    image = Image.open("inputs/photo.png").resize((256, 128))
    result = panodepth.load("box.onnx").predict(image, force=True)
    with limit_file_size(200), pytest.raises(OSError) as error_info:
        result.save(f"photo.{suffix}")
    assert error_info.value.errno == errno.EFBIG
    assert not list(Path().glob(f"*.{suffix}"))
