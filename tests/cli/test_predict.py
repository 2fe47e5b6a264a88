import errno
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from panodepth.cli import main
from panodepth.io.exr import read_exr

ROOT = Path(__file__).parents[2]
# A model without weights, for the tests whose subject is not the prediction.
BOX_MODEL_PATH = ROOT / "tests/fixtures/v0_5_0/results/box.onnx"
DEFAULT_OUTPUT_NAMES = {"room.depth.exr", "room.normals.exr", "room.preview.jpg"}
OPTIONAL_PACKAGES = ["torch", "onnx", "scipy", "numba", "av", "ray", "viser", "lightning"]
# Runs each argument as a command line, with the optional packages made unimportable.
BASE_INSTALL_SCRIPT = f"""
import os, sys
sys.modules.update(dict.fromkeys({OPTIONAL_PACKAGES}))
import panodepth.cli
assert panodepth.cli.__file__.startswith(os.environ["PYTHONPATH"])
print([panodepth.cli.main(line.split()) for line in sys.argv[1:]])
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch, room_image):
    """The working directory holds a small `room.jpg`."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(room_image[::4, ::4]).save("room.jpg")


def run_predict(*arguments):
    return main(["predict", "--model", str(BOX_MODEL_PATH), *arguments])


def list_names(directory):
    return {path.name for path in Path(directory).glob("*")}


def test_command_writes_default_files_and_requested_formats(default_model):
    command = ["predict", "room.jpg", "-o", "output"]
    assert main(command) == 0
    assert list_names("output") == DEFAULT_OUTPUT_NAMES
    assert main([*command, "--format=ply", "--camera-height=2"]) == 0
    assert list_names("output") == DEFAULT_OUTPUT_NAMES | {"room.ply"}
    expected = default_model.predict("room.jpg", camera_height=2).depth
    np.testing.assert_array_equal(read_exr(Path("output/room.depth.exr")), expected)


@pytest.mark.parametrize(
    ("byte_count", "cause"),
    [
        (None, "No such file"),
        (0, "empty"),
        (2, "not an image"),
        (300, "truncated"),  # in the header
        (3000, "truncated"),  # in the pixels
    ],
)
def test_invalid_file_gets_one_error_line_and_job_continues(capsys, byte_count, cause):
    invalid_path = Path("bad\nname.jpg")
    if byte_count is not None:
        invalid_path.write_bytes(Path("room.jpg").read_bytes()[:byte_count])
    assert run_predict(str(invalid_path), "room.jpg", "-o", "output") == 1
    (error_line,) = capsys.readouterr().err.splitlines()
    assert "bad\\nname.jpg" in error_line
    assert cause in error_line
    assert list_names("output") == DEFAULT_OUTPUT_NAMES


@pytest.mark.parametrize("other_name", ["ROOM.png", "room.preview.jpg"])
def test_output_never_replaces_input_or_other_result(capsys, other_name):
    shutil.copy("room.jpg", other_name)
    assert run_predict("room.jpg", other_name) == 1
    error_output = capsys.readouterr().err
    assert "would replace" in error_output
    assert "use another -o" in error_output
    assert list_names(".") == {"room.jpg", other_name}


def test_failed_write_leaves_no_partial_result(monkeypatch, capsys):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("panodepth.exporters.point_cloud.write_ply", raise_disk_full)
    assert run_predict("room.jpg", "-o", "output", "--format", "ply") == 1
    assert "No space left" in capsys.readouterr().err
    assert not list_names("output")


def test_unavailable_cuda_is_explained(monkeypatch, capsys):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert main(["predict", "room.jpg", "--device", "cuda"]) == 1
    assert "cannot use CUDA: this PyTorch" in capsys.readouterr().err


def test_wheel_predicts_without_extras_and_names_missing_ones(tmp_path):
    build_command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build_command, cwd=ROOT, check=True)
    (wheel_path,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall("site")
    shutil.copy("room.jpg", "video.mp4")
    commands_by_extra = {
        "train": "train data run",
        "view": "view",
        "cluster": "predict room.jpg --ray=auto",
        "video": "predict video.mp4",
        "render": "render data",
    }
    commands = ["predict room.jpg -o output --format=glb,laz,plan,png", *commands_by_extra.values()]
    process = subprocess.run(
        [sys.executable, "-c", BASE_INSTALL_SCRIPT, *commands],
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.stdout.endswith("[0, 1, 1, 1, 1, 1]\n"), process.stderr
    assert list_names("output") > DEFAULT_OUTPUT_NAMES
    for extra, error_line in zip(commands_by_extra, process.stderr.splitlines(), strict=True):
        assert f"[{extra}]" in error_line
