"""Exports the default architecture, and restores it from the model file."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import panodepth
from panodepth.models.export.export import export_model
from panodepth.models.export.quantization import (
    MAX_QUANTIZED_VALUE,
    QuantizedLinear,
    dequantize_state,
)
from panodepth.models.export.restore import restore_model
from panodepth.models.spherefusion import SphereFusion, SphereFusionConfig
from panodepth.models.torch_backend import TorchBackend
from panodepth.runtime.onnx_backend import OnnxBackend
from panodepth.runtime.pretrained import DEFAULT_MODEL_PATH

TINY_CONFIG = SphereFusionConfig(
    height=64, encoder_width=64, feature_layers=(1, 2), decoder_channels=(16, 16, 8, 8)
)
CONFIGS = {
    "mesh": replace(TINY_CONFIG, surface="mesh"),
    "flat-bands-gravity-lora": replace(
        TINY_CONFIG, bands=((1, 4), (2, 1), (1, 2)), gravity=True, lora_rank=2
    ),
}
RGB = np.random.default_rng(0).integers(256, size=(64, 128, 3), dtype=np.uint8)
MAX_DEFAULT_MODEL_BYTES = 30e6


def create_model(config):
    """Create a network whose LoRA adapters and gravity head have a measurable effect."""
    torch.manual_seed(0)
    model = SphereFusion(config)
    for name, parameter in model.named_parameters():
        if name.endswith("lora_b") or name.startswith("gravity.output"):
            torch.nn.init.normal_(parameter, std=0.5)
    return model


def quantize_and_restore(weight):
    layer = torch.nn.Linear(*weight.T.shape)
    layer.weight.data = weight
    return dequantize_state(QuantizedLinear(layer).state_dict(prefix="layer."))["layer.weight"]


@pytest.fixture(scope="module", params=CONFIGS.values(), ids=CONFIGS)
def config(request):
    return request.param


@pytest.fixture(scope="module")
def model_path(config, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.onnx"
    model = create_model(config)
    export_model(model, path, {"licence": "CC0"})
    assert model.config == config
    return path


@pytest.mark.parametrize("is_restored", [False, True], ids=["original", "restored"])
def test_model_file_matches_pytorch(config, model_path, is_restored):
    model = restore_model(model_path) if is_restored else create_model(config)
    with torch.no_grad():
        expected = model(torch.tensor(RGB).permute(2, 0, 1)[None] / 255)
    actual = OnnxBackend(model_path).run(RGB)
    np.testing.assert_allclose(actual.log_depth, expected.log_depth[0], atol=0.02)
    np.testing.assert_allclose(actual.sky, expected.sky[0], atol=0.08)
    np.testing.assert_allclose(actual.confidence, expected.confidence[0].sigmoid(), atol=0.02)
    assert np.abs(actual.normals - expected.normals[0].permute(1, 2, 0).numpy()).mean() < 0.02
    if config.gravity:
        votes = expected.up_votes[0]
        np.testing.assert_allclose(actual.up, votes.sum(0) / votes.norm(dim=1).sum(), atol=0.01)
    else:
        assert actual.up is None


def test_model_file_predicts_at_input_resolution(model_path):
    image = RGB.repeat(3, axis=0).repeat(3, axis=1)
    assert panodepth.load(model_path).predict(image).depth.shape == (192, 384)


def test_model_file_records_license_and_merged_config(config, model_path):
    metadata = OnnxBackend(model_path).metadata
    assert metadata["licence"] == "CC0"
    assert metadata["config"]["lora_rank"] == 0
    assert restore_model(model_path).config == replace(config, lora_rank=0)


def test_model_file_contains_no_source_paths(model_path):
    package_directory = Path(panodepth.__file__).parent
    assert bytes(package_directory) not in model_path.read_bytes()


def test_restore_does_not_start_onnx_runtime(model_path, monkeypatch):
    monkeypatch.delattr("onnxruntime.InferenceSession")
    assert isinstance(restore_model(model_path), SphereFusion)


def test_requantization_preserves_small_weight_updates():
    torch.manual_seed(0)
    weight = quantize_and_restore(torch.rand(256, 64) - 0.5)
    torch.testing.assert_close(quantize_and_restore(weight), weight)
    quantization_step = weight.abs().max() / MAX_QUANTIZED_VALUE
    update = torch.randn_like(weight) * quantization_step / 10
    actual_update = quantize_and_restore(weight + update) - weight
    retained_fraction = (actual_update * update).sum() / update.square().sum()
    assert retained_fraction.item() == pytest.approx(1, abs=0.1)


def test_export_rejects_inaccurate_model_and_restores_logging(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("panodepth.models.export.export.MAX_LOG_DEPTH_ERROR", 1e-9)
    caplog.set_level(logging.WARNING, "torch.onnx")
    model = create_model(replace(TINY_CONFIG, height=16, feature_layers=(1,)))
    with pytest.raises(panodepth.InputError, match="not written; its depth differs from PyTorch"):
        export_model(model, tmp_path / "model.onnx", {})
    assert not list(tmp_path.iterdir())
    assert logging.getLogger("torch.onnx").level == logging.WARNING


def test_default_model_restores_to_pytorch(default_model, room_image):
    rgb = np.ascontiguousarray(room_image[::2, ::2])
    actual = TorchBackend(restore_model(DEFAULT_MODEL_PATH)).run(rgb)
    expected = default_model.network.run(rgb)
    assert np.abs(actual.log_depth - expected.log_depth).mean() < 0.03
    assert DEFAULT_MODEL_PATH.stat().st_size <= MAX_DEFAULT_MODEL_BYTES
