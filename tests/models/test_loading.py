"""Selection of a model by name or by path, and of its backend."""

import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

import panodepth
from panodepth.cli import main
from panodepth.models.checkpoint import read_model
from panodepth.models.torch_backend import TorchBackend
from panodepth.runtime.model_file import append_checksum
from panodepth.runtime.onnx_backend import OnnxBackend
from panodepth.runtime.pretrained import PRETRAINED_MODELS, PretrainedModel, resolve_model_path

FIXTURES = Path(__file__).parent.parent / "fixtures" / "v0_5_0"
MODEL_PATH = FIXTURES / "model.onnx"
CHECKPOINT_PATH = FIXTURES / "last.ckpt"
FIXTURE_HEIGHT = 16
IMPORT_CHECK = """
import sys
from pathlib import Path

import panodepth
from panodepth.models.checkpoint import read_model

panodepth.load(sys.argv[1])
read_model(Path(sys.argv[2]))  # as for a GPU
print([name for name in ("lightning", "onnxscript", "transformers") if name in sys.modules])
"""


@pytest.mark.parametrize("name", PRETRAINED_MODELS)
def test_pretrained_table_has_license_of_file(name):
    assert panodepth.load(name).network.metadata["licence"] == PRETRAINED_MODELS[name].license


def test_name_takes_precedence_over_file_unless_given_as_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file_name in "small", "small.onnx", "mine":
        shutil.copy(MODEL_PATH, file_name)
    assert resolve_model_path("small") == PRETRAINED_MODELS["small"].path
    for path in Path("small"), "./small", "small.onnx", "mine":
        assert panodepth.load(path).network.height == FIXTURE_HEIGHT


def test_unknown_name_lists_pretrained_models():
    with pytest.raises(panodepth.InputError, match=r"tiny: no such model file; .* small"):
        panodepth.load("tiny")


def test_batch_prediction_and_command_accept_name(example_directory, tmp_path, monkeypatch):
    monkeypatch.setitem(PRETRAINED_MODELS, "fixture", PretrainedModel(MODEL_PATH, "CC0-1.0"))
    image_path = example_directory / "room.jpg"
    (outcome,) = panodepth.predict_many([image_path], tmp_path / "api", model="fixture")
    assert outcome.status == "done"
    options = ["--model", "fixture", "-o", str(tmp_path / "cli")]
    assert main(["predict", str(image_path), *options]) == 0


@pytest.mark.parametrize(
    ("source", "name", "backend_class"),
    [(CHECKPOINT_PATH, "a.onnx", TorchBackend), (MODEL_PATH, "a.ckpt", OnnxBackend)],
)
def test_file_content_selects_backend(tmp_path, source, name, backend_class):
    path = Path(shutil.copy(source, tmp_path / name))
    assert isinstance(panodepth.load(path).network, backend_class)
    assert read_model(path).config.height == FIXTURE_HEIGHT


def test_pytorch_inference_imports_no_training_or_export_library():
    command = [sys.executable, "-c", IMPORT_CHECK, CHECKPOINT_PATH, MODEL_PATH]
    assert subprocess.check_output(command, text=True).strip() == "[]"


@pytest.mark.parametrize("read", [panodepth.load, read_model])
@pytest.mark.parametrize(
    ("metadata", "message"),
    [(json.dumps({"format_version": 99}), "format version 99"), ("[1]", "not a panodepth model")],
)
def test_invalid_metadata_is_rejected(tmp_path, read, metadata, message):
    proto = onnx.load(MODEL_PATH)
    onnx.helper.set_model_props(proto, {"panodepth": metadata})
    onnx.save(proto, tmp_path / "model.onnx")
    with pytest.raises(panodepth.InputError, match=message):
        read(tmp_path / "model.onnx")


def test_checksum_parses_as_metadata_property():
    proto = onnx.load_from_string(append_checksum(b""))
    properties = [(entry.key, entry.value) for entry in proto.metadata_props]
    assert properties == [("panodepth_crc32", "00000000")]


def test_compiled_backend_matches_eager_backend(monkeypatch):
    # Tracing without code generation, which would take minutes.
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager", fullgraph=True))
    rgb = np.load(FIXTURES / "expected.npz")["rgb"][0]
    actual = TorchBackend(read_model(CHECKPOINT_PATH), compiled=True).run(rgb)
    expected = TorchBackend(read_model(CHECKPOINT_PATH)).run(rgb)
    np.testing.assert_allclose(actual.log_depth, expected.log_depth, atol=1e-5)
