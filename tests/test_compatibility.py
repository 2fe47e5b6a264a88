"""Opens files that release 0.5.0 wrote. Their README says how they were made."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import panodepth
from panodepth.cli import main
from panodepth.datasets.rendered import RenderedSet, read_manifest
from panodepth.errors import check_format_version
from panodepth.models.checkpoint import read_checkpoint, read_model
from panodepth.models.spherefusion import SphereFusionConfig
from panodepth.models.torch_backend import TorchBackend
from panodepth.runtime.onnx_backend import OnnxBackend
from panodepth.training.recipes import Recipe
from panodepth.training.run import train
from panodepth.training.self_training.label_files import read_label
from panodepth.worlds.assets.pack import read_pack

FIXTURES = Path(__file__).parent / "fixtures" / "v0_5_0"
RECIPE = Recipe(
    SphereFusionConfig(
        height=16, encoder_width=64, feature_layers=(1,), decoder_channels=(4, 4, 4, 4)
    ),
    pretrained=None,
    steps=2,
    batch_size=2,
    tuned_blocks=1,
    decoder_rate=5e-3,
    encoder_rate=1e-3,
)
DEPTH_BIAS = 0.6  # the log depth of a network whose last layer is zero
RENDER_OPTIONS = [
    *("--frames", "1", "--seed", "3", "--places", "suburb", "--height", "16"),
    *("--normals", "world", "--max-depth", "20", "--workers", "1"),
]


@pytest.fixture(scope="module")
def expected():
    with np.load(FIXTURES / "expected.npz") as arrays:
        return dict(arrays)


@pytest.fixture
def checkpoint():
    return torch.load(FIXTURES / "last.ckpt", weights_only=True)


@pytest.fixture
def rendered_copy(tmp_path):
    return shutil.copytree(FIXTURES / "rendered", tmp_path / "rendered")


def compute_mean_error(backend, expected, key):
    return np.abs(backend.run(expected["rgb"][0]).log_depth - expected[key]).mean()


@pytest.mark.parametrize(
    ("name", "key"), [("last.ckpt", "checkpoint_log_depth"), ("model.onnx", "model_file_log_depth")]
)
def test_stored_model_predicts_expected_depth(expected, name, key):
    model = panodepth.load(FIXTURES / name)
    assert compute_mean_error(model.network, expected, key) < 0.002
    assert model.predict(expected["rgb"][0], force=True).depth.shape == (16, 32)


def test_model_file_restores_pytorch_weights(expected):
    network = TorchBackend(read_model(FIXTURES / "model.onnx"))
    assert compute_mean_error(network, expected, "model_file_log_depth") < 0.002


@pytest.mark.parametrize("initial_weights", [None, "small"])
def test_checkpoint_resumes_with_optimizer_state(expected, tmp_path, monkeypatch, initial_weights):
    monkeypatch.setattr("panodepth.training.trainer.has_bf16", lambda: False)
    shutil.copy(FIXTURES / "last.ckpt", tmp_path)
    recipe = replace(RECIPE, steps=4, initial_weights=initial_weights)
    train(FIXTURES / "rendered", tmp_path, recipe)
    resumed = read_checkpoint(tmp_path / "last.ckpt")
    assert resumed["panodepth"]["steps"] == 4
    assert resumed["panodepth"]["format_version"] == 2
    assert resumed["optimizer_state"]["decoder.head.weight"]["step"] == 4
    network = panodepth.load(tmp_path / "last.ckpt").network
    resumed_error = compute_mean_error(network, expected, "resumed_log_depth")
    # The losses and the augmentation differ from those of 0.5.0, so only the direction agrees.
    assert resumed_error < compute_mean_error(network, expected, "checkpoint_log_depth")


def test_checkpoint_without_recipe_keys_added_after_0_1_resumes(checkpoint, tmp_path):
    for key in "epochs", "augmentation", "max_depth", "halvings", "weight_decay", "unlabelled":
        del checkpoint["panodepth"]["recipe"][key]
    torch.save(checkpoint, tmp_path / "last.ckpt")
    train(FIXTURES / "rendered", tmp_path, replace(RECIPE, steps=3))
    assert read_checkpoint(tmp_path / "last.ckpt")["panodepth"]["steps"] == 3


def test_checkpoint_with_teacher_keys_of_0_3_resumes(checkpoint, example_directory, tmp_path):
    checkpoint["panodepth"]["recipe"]["unlabelled"] = 1
    del checkpoint["panodepth"]["recipe"]["steadiness"]
    state = checkpoint["state_dict"]
    state |= {key.replace("model.", "teacher.module.", 1): state[key].clone() for key in state}
    state["teacher.n_averaged"] = torch.tensor(1)
    for name in "weight", "bias":  # the teacher then predicts one depth everywhere
        state[f"teacher.module.decoder.head.{name}"].zero_()
    torch.save(checkpoint, tmp_path / "last.ckpt")
    recipe = replace(RECIPE, unlabelled=1, steps=3)
    train(FIXTURES / "rendered", tmp_path, recipe, unlabelled=example_directory)
    assert read_checkpoint(tmp_path / "last.ckpt")["panodepth"]["steps"] == 3
    label = read_label(next((tmp_path / "labels").glob("*.npz")))
    assert np.median(label.depth) == pytest.approx(np.exp(DEPTH_BIAS), rel=1e-3)


def test_migration_names_optimizer_state(checkpoint):
    adamw_state, muon_state = (stored["state"] for stored in checkpoint["optimizer_states"])
    migrated = read_checkpoint(FIXTURES / "last.ckpt")
    state = migrated["optimizer_state"]
    assert len(state) == len(adamw_state) + len(muon_state)
    torch.testing.assert_close(state["decoder.encode.0.bias"], adamw_state[0])
    torch.testing.assert_close(state["encoder.blocks.0.norm1.weight"], adamw_state[32])
    torch.testing.assert_close(state["decoder.reduce.2.weight"], muon_state[26])
    for name, entry in state.items():
        moment = entry.get("exp_avg", entry.get("momentum_buffer"))
        assert moment.numel() == migrated["state_dict"][f"model.{name}"].numel(), name


def test_migration_puts_encoder_last_for_paper_networks(checkpoint, tmp_path):
    names = ["encoder.0.weight", "encoder.1.running_mean", "decoder.0.weight", "depth.0.bias"]
    checkpoint["state_dict"] = {f"model.{name}": torch.zeros(1) for name in names}
    checkpoint["panodepth"]["recipe"]["model"] = {"architecture": "ubotnet"}
    checkpoint["optimizer_states"] = [{"state": {0: "first", 1: "second", 2: "third"}}]
    torch.save(checkpoint, tmp_path / "last.ckpt")
    assert read_checkpoint(tmp_path / "last.ckpt")["optimizer_state"] == {
        "decoder.0.weight": "first",
        "depth.0.bias": "second",
        "encoder.0.weight": "third",
    }


def test_checkpoint_exports(expected, tmp_path):
    assert main(["export", str(FIXTURES / "last.ckpt"), str(tmp_path / "model.onnx")]) == 0
    network = OnnxBackend(tmp_path / "model.onnx")
    assert compute_mean_error(network, expected, "model_file_log_depth") < 0.002


@pytest.mark.parametrize("index", [0, 1])
def test_rendered_set_reads_expected_samples(expected, index):
    sample = RenderedSet(FIXTURES / "rendered").read(index)
    np.testing.assert_allclose(sample.rgb.astype(int), expected["rgb"][index], atol=2)
    np.testing.assert_allclose(sample.depth, expected["depth"][index], rtol=1e-3)
    np.testing.assert_allclose(sample.normals, expected["normals"][index], atol=1e-3)


def test_rendered_set_extends_with_same_generator(rendered_copy, monkeypatch):
    monkeypatch.setattr("panodepth.worlds.generate.GENERATOR_VERSION", 2)
    assert main(["render", str(rendered_copy), "--count", "3", *RENDER_OPTIONS]) == 0
    assert RenderedSet(rendered_copy).list_indices() == [0, 1, 2]


def test_rendered_set_of_0_1_opens_but_cannot_be_extended(rendered_copy, capsys):
    manifest_path = rendered_copy / "manifest.json"
    manifest = json.loads(manifest_path.read_text()) | {"generator": 1}
    del manifest["camera_heights"]
    manifest_path.write_text(json.dumps(manifest))
    assert main(["render", str(rendered_copy), "--count", "2", *RENDER_OPTIONS]) == 0
    assert main(["render", str(rendered_copy), "--count", "3", *RENDER_OPTIONS]) == 1
    assert "seeds give other scenes" in capsys.readouterr().err
    assert read_manifest(rendered_copy)["generator"] == 1
    assert RenderedSet(rendered_copy).list_indices() == [0, 1]


def test_asset_pack_has_expected_contents():
    contents = read_pack(FIXTURES / "pack.npz")
    (chair,) = contents.meshes
    assert (chair.name, chair.faces.shape) == ("chair", (12, 3))
    np.testing.assert_allclose(np.ptp(chair.vertices, axis=0), (0.5, 0.4, 0.9), atol=1e-3)
    np.testing.assert_allclose(chair.textures.mean((0, 1, 2)), (200, 60, 40), atol=4)
    (photo,) = contents.photos
    (sky,) = contents.skies
    np.testing.assert_allclose(photo[[0, -1], 0], [(110, 160, 230), (90, 110, 60)], atol=4)
    np.testing.assert_allclose(sky[0, 0], (110, 160, 230), atol=4)


def test_asset_pack_renders(tmp_path):
    options = ["--pack", str(FIXTURES / "pack.npz"), "--count", "1", *RENDER_OPTIONS]
    assert main(["render", str(tmp_path), *options]) == 0
    assert "licence not stated" in read_manifest(tmp_path)["credits"]


@pytest.mark.parametrize(
    ("module", "read", "name"),
    [
        ("models.checkpoint", read_checkpoint, "last.ckpt"),
        ("runtime.model_file", OnnxBackend, "model.onnx"),
        ("datasets.rendered", read_manifest, "rendered"),
        ("worlds.assets.pack", read_pack, "pack.npz"),
    ],
)
def test_reader_accepts_older_format_version(monkeypatch, module, read, name):
    monkeypatch.setattr(f"panodepth.{module}.FORMAT_VERSION", 99)
    assert read(FIXTURES / name)


@pytest.mark.parametrize("version", [0, 4, None, "1", 1.5, True])
def test_version_check_rejects_newer_and_invalid_versions(version):
    with pytest.raises(panodepth.InputError, match=f"format version {version!r}; expected 1 to 3"):
        check_format_version(version, latest_version=3, path="file")
