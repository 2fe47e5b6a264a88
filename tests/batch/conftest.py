"""Small inputs, and a model without weights, for the tests of jobs."""

import os
import shutil
from pathlib import Path

import pytest

import panodepth

RELEASE_RESULTS = Path(__file__).parents[1] / "fixtures" / "v0_5_0" / "results"
RELEASE_TIMESTAMP = 1_700_000_000


@pytest.fixture
def release_directory(tmp_path, monkeypatch):
    """The working directory: a copy of `inputs`, `box.onnx` and the `output` of release 0.5.0.

    Git does not store modification times, so all files get the same time in the past.
    """
    directory = shutil.copytree(RELEASE_RESULTS, tmp_path / "release")
    for path in directory.rglob("*"):
        os.utime(path, (RELEASE_TIMESTAMP, RELEASE_TIMESTAMP))
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def working_directory(release_directory):
    """The same working directory without `output`."""
    shutil.rmtree("output")
    return release_directory


@pytest.fixture(params=["photo", "video"])
def input_path(request):
    return {"photo": "inputs/photo.png", "video": "inputs/video.mp4"}[request.param]


@pytest.fixture
def get_result_path(input_path):
    """Return the path of one result of `input_path`; for the video, that of its second frame."""

    def get_path(suffix):
        stem = Path(input_path).stem
        if stem == "video" and suffix != ".preview.jpg":
            return Path(f"output/video.frames/000001{suffix}")
        return Path(f"output/{stem}{suffix}")

    return get_path


@pytest.fixture
def run_job(release_directory):
    """Run a job on one input with `box.onnx`, and return its outcome."""

    def run(input_path, formats=(), output="output", model="box.onnx", **options):
        (outcome,) = panodepth.predict_many(input_path, output, formats, model=model, **options)
        return outcome

    return run


@pytest.fixture
def read_files():
    """Return the content of each file in a directory, hidden ones included, by relative path."""

    def read(directory="output"):
        paths = [path for path in Path(directory).rglob("*") if path.is_file()]
        return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}

    return read


@pytest.fixture
def edit_file():
    """Change one byte near the end of a file, which keeps its size."""

    def edit(path):
        content = bytearray(path.read_bytes())
        content[-20] ^= 1
        path.write_bytes(content)

    return edit
