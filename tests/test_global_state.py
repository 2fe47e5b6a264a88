"""Importing and using panodepth leaves the process's settings as they were."""

import subprocess
import sys

SCRIPT = """
import logging, os, signal, sys, warnings

# Import the dependencies first, because what they change themselves is not under test.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import cv2, numpy, onnxruntime, pillow_heif
from PIL import Image, ImageFile

Image.init()  # Pillow registers its own formats lazily.


def get_state():
    return {
        "Pillow decoders": dict(Image.OPEN),
        "Pillow encoders": dict(Image.SAVE),
        "Pillow suffixes": dict(Image.EXTENSION),
        "Pillow limits": (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES),
        "warning filters": list(warnings.filters),
        "OpenCV": (cv2.utils.logging.getLogLevel(), cv2.getNumThreads()),
        "NumPy": numpy.geterr(),
        "logging": (logging.root.level, list(logging.root.handlers), logging.root.manager.disable),
        "SIGINT": signal.getsignal(signal.SIGINT),
        "environment": dict(os.environ),
    }


def check_state(step):
    for name, actual in get_state().items():
        assert actual == expected_state[name], f"{step} changed {name}"


image = Image.open(sys.argv[1]).resize((128, 64))
os.mkdir("inputs")
image.save("inputs/a.jpg")
pillow_heif.from_pillow(image).save("inputs/b.heic")
for name in "c", "d":
    cv2.imwrite(f"inputs/{name}.hdr", numpy.asarray(image, "f4"))

expected_state = get_state()
import panodepth

expected_state["environment"] |= panodepth.telemetry.OPT_OUT_VARIABLES
check_state("import")
job = panodepth.predict_many("inputs", "output", model=sys.argv[2], workers=4, force=True)
assert [outcome.error for outcome in job] == [None] * 4
check_state("prediction")
"""


def test_import_and_prediction_preserve_global_state(example_directory, tmp_path, request):
    model_path = request.path.parent / "fixtures/v0_5_0/results/box.onnx"
    command = [sys.executable, "-c", SCRIPT, example_directory / "room.jpg", model_path]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
