"""Jobs on a directory tree: its mirror, the report, reruns and errors."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

import panodepth
from panodepth.cli import main

pytestmark = pytest.mark.usefixtures("input_tree")
INPUT_NAMES = ["a.jpg", "a.PNG", "=b c/ü.jpg", "d/e/f.webp"]
REPORT_PATH = Path("output/panodepth-report.jsonl")
# Runs the command, but exits abruptly in place of its third rename.
CRASHING_SCRIPT = """
import os, pathlib, panodepth.cli
original_replace = pathlib.Path.replace
renamed_paths = []
def replace_or_exit(path, target):
    if len(renamed_paths) == 2:
        os._exit(9)
    renamed_paths.append(original_replace(path, target))
pathlib.Path.replace = replace_or_exit
panodepth.cli.main()
"""


@pytest.fixture
def input_tree(working_directory):
    """Write a different image to each of `INPUT_NAMES` under `tree`."""
    rgb = np.asarray(Image.open("inputs/photo.png"))
    for index, name in enumerate(INPUT_NAMES):
        path = Path("tree", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.roll(rgb, shift=4 * index, axis=1)).save(path)


def get_statuses(inputs, output, formats=(), model="box.onnx", **options):
    job = panodepth.predict_many(inputs, output, formats, model=model, **options)
    return [outcome.status for outcome in job]


def read_report():
    rows = [json.loads(line) for line in REPORT_PATH.read_text().splitlines()]
    return {row["input"]: row for row in rows}


def test_tree_is_mirrored_and_invalid_file_is_reported(read_files, capsys):
    Path("tree/d/bad.jpg").touch()
    for ignored_name in "._a.jpg", "Thumbs.db", "notes.txt":
        Path("tree", ignored_name).write_text("not an image")
    Path("tree/d/cycle").symlink_to("..")
    assert main(["predict", "tree", "-o", "output", "--model", "box.onnx"]) == 1
    assert "4 done, 0 skipped, 1 failed" in capsys.readouterr().out
    depth_names = {name for name in read_files() if name.endswith(".depth.exr")}
    assert depth_names == {f"{stem}.depth.exr" for stem in ("a.jpg", "a.PNG", "=b c/ü", "d/e/f")}
    report = read_report()
    assert len(report) == 5
    assert "empty file" in report["tree/d/bad.jpg"]["error"]


def test_job_has_length_and_report_before_it_runs():
    job = panodepth.predict_many("tree", "output", model="box.onnx")
    assert len(job) == len(INPUT_NAMES)
    assert job.report == REPORT_PATH
    assert not Path("output").exists()
    next(job)
    job.close()
    assert list(job) == []
    assert panodepth.predict_many("tree/a.jpg", "output", model="box.onnx").report is None


def test_rerun_recomputes_only_changed_inputs():
    output = Path("tree/results")  # Its files must not be listed as inputs.
    assert get_statuses("tree", output) == ["done"] * 4
    assert get_statuses("tree", output) == ["skipped"] * 4
    shutil.copy("tree/d/e/f.webp", "tree/a.jpg")
    (output / "d/e/f.normals.exr").write_bytes(b"")
    assert get_statuses("tree", output) == ["skipped", "done", "skipped", "done"]
    assert get_statuses("tree", output, ["ply"]) == ["done"] * 4
    assert get_statuses("tree", output) == ["skipped"] * 4
    assert get_statuses("tree", output, ["ply"], camera_height=2) == ["done"] * 4
    model = onnx.load("box.onnx")
    model.doc_string = "the same network in a different file"
    for entry in list(model.metadata_props):
        if entry.key == "panodepth_crc32":
            model.metadata_props.remove(entry)
    onnx.save(model, "other.onnx")
    statuses = get_statuses("tree", output, ["ply"], camera_height=2, model="other.onnx")
    assert statuses == ["done"] * 4


def test_foreign_files_and_results_of_other_inputs_are_kept(run_job, read_files):
    Path("output").mkdir()
    Path("output/f.depth.exr").write_text("ground truth")
    assert "did not write" in run_job("tree/d/e/f.webp").error
    assert read_files() == {"f.depth.exr": b"ground truth"}
    assert run_job("tree/a.jpg").status == "done"
    Path("output/a.ply").write_text("laser scan")
    assert run_job("tree/a.jpg", ["ply"]).status == "failed"
    assert "another input's result" in run_job("tree/a.PNG").error
    assert run_job("tree/a.PNG", overwrite=True).status == "done"


@pytest.mark.parametrize("ray", [None, "local"])
def test_each_interface_names_its_own_parameters(capsys, ray):
    Path("output/e").mkdir(parents=True)
    Path("output/e/f.depth.exr").write_text("ground truth")
    (outcome,) = panodepth.predict_many("tree/d", "output", model="box.onnx", ray=ray, workers=1)
    assert outcome.error.endswith("use another output; or use overwrite=True")
    assert outcome.error == str(outcome.exception)
    assert outcome.error == read_report()[str(outcome.input)]["error"]
    assert outcome.exception.__traceback__ is None

    assert main(["predict", "tree/d", "-o", "output", "--model", "box.onnx"]) == 1
    report_error = read_report()["tree/d/e/f.webp"]["error"]
    assert report_error.endswith("use another -o; or use --overwrite")
    assert capsys.readouterr().err == f"panodepth: {report_error}\n"


def test_mask_array_is_rejected_without_its_values():
    with pytest.raises(panodepth.InputError, match=r"mask is <class 'numpy\.ndarray'>; expected"):
        panodepth.predict_many("tree", "output", mask=np.ones((4, 8, 3), np.uint8))


def test_resume_recovers_from_interrupted_rename(run_job, read_files):
    run_job("tree/a.jpg", camera_height=3)
    arguments = ["predict", "tree/a.jpg", "-o", "output", "--model", "box.onnx"]
    process = subprocess.run([sys.executable, "-c", CRASHING_SCRIPT, *arguments], check=False)
    assert process.returncode == 9
    assert run_job("tree/a.jpg").status == "done"
    assert run_job("tree/a.jpg", output="clean").status == "done"
    assert read_files() == read_files("clean")
