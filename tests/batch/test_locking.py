"""A directory is written by one job at a time."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import panodepth
from panodepth.cli import main

pytestmark = pytest.mark.usefixtures("working_directory")
LOCKED_MESSAGE = "another panodepth job"
PAUSED_JOB_SCRIPT = """
import panodepth
job = panodepth.predict_many("inputs", "output", model="box.onnx")
print(next(job).status, flush=True)
input()
"""


@pytest.fixture(autouse=True)
def input_tree(working_directory):
    Path("tree/a/b").mkdir(parents=True)
    for path in "tree/first.png", "tree/a/b/photo.png":
        shutil.copy("inputs/photo.png", path)


def start_job(inputs, output):
    """Return a job that has yielded one of its two outcomes."""
    job = panodepth.predict_many(inputs, output, model="box.onnx")
    assert next(job).status == "done"
    return job


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("inputs", "output"), ("inputs/photo.png", "output")),
        (("inputs", "output"), ("inputs", "tree/../output")),
        (("inputs", "output"), ("inputs", "link")),
        (("tree", "output"), ("inputs", "output/a/b")),
        (("tree", "output"), ("tree/a", "link/a")),
        (("inputs", "output/a/b"), ("tree", "output")),
        (("inputs", "output"), ("tree", "linked_tree")),
        (("tree", "linked_tree"), ("inputs", "output")),
    ],
    ids=str,
)
def test_second_job_is_refused_until_the_first_ends(first, second):
    Path("output").mkdir()
    Path("link").symlink_to("output")
    Path("linked_tree/a").mkdir(parents=True)
    Path("linked_tree/a/b").symlink_to("../../output")
    options = {"model": "box.onnx", "camera_height": 3, "overwrite": True}
    job = start_job(*first)
    with pytest.raises(panodepth.InputError, match=LOCKED_MESSAGE):
        next(panodepth.predict_many(*second, **options))
    assert next(job).status == "done"
    assert {outcome.status for outcome in panodepth.predict_many(*second, **options)} == {"done"}
    assert not list(Path().rglob("*.lock"))


@pytest.mark.parametrize(("first", "second"), [("a", "b"), ("a", "a/b"), ("a/b", "a")])
def test_jobs_in_different_directories_run_concurrently(run_job, first, second):
    job = start_job("inputs", first)
    assert run_job("inputs/photo.png", output=second).status == "done"
    assert next(job).status == "done"


def test_dropped_job_releases_its_lock(run_job):
    start_job("inputs", "output")
    assert run_job("inputs/photo.png").status == "skipped"


def test_other_process_is_refused_and_killed_job_does_not_block(capsys):
    command = ["predict", "inputs", "-o", "output", "--model", "box.onnx", "--camera-height", "3"]
    script = [sys.executable, "-c", PAUSED_JOB_SCRIPT]
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"done"
        assert main(command) == 1
        assert LOCKED_MESSAGE in capsys.readouterr().err
        process.kill()
    assert main(command) == 0
    assert not list(Path("output").rglob(".*"))


def test_failed_job_leaves_no_directory(run_job):
    assert run_job("missing.jpg", output="new/output").status == "failed"
    assert not Path("new").exists()
