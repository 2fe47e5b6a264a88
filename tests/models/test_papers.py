"""Trains and exports the papers' networks, at a small size."""

import logging
from functools import cache

import numpy as np
import pytest
import torch

import panodepth
from panodepth.cli import main
from panodepth.datasets.rendered import RenderedSet
from panodepth.models import build
from panodepth.models.checkpoint import read_model
from panodepth.models.export.export import export_model
from panodepth.models.registry import CONFIGS
from panodepth.models.torch_backend import TorchBackend
from panodepth.runtime.onnx_backend import OnnxBackend
from panodepth.training.batch import Batch, LoadedBatch, TrainingBatch
from panodepth.training.recipes import RECIPES
from panodepth.training.tasks import create_task

NETWORKS = [
    name
    for name in CONFIGS
    if not name.startswith("panodepth-") and name != "spherefusion-uncached"
]
# With the calibrated exports and the test of the commands, these cover every layer type.
EXPORTED_NETWORKS = ["spherefusion-bifuse", "spherefusion-unifuse", "ubotnet-lite", "unet128"]
STEP_COUNT = 120


@pytest.fixture(scope="module")
def make_rooms(make_box_room):
    """Return a function that creates a batch of two shaded box rooms."""

    def create_batch(height):
        rooms = make_box_room(height), make_box_room(height, (-9, -5, -2), (3, 8, 4))
        depth, normals = (torch.tensor(np.stack(maps)) for maps in zip(*rooms, strict=True))
        rgb = ((normals * 0.4 + 0.5) * 255 / depth[..., None] ** 0.5).to(torch.uint8)
        return LoadedBatch(torch.arange(2), rgb, depth, normals, up=torch.zeros(2, 3))

    return create_batch


@pytest.fixture(scope="module")
def get_overfitted(make_rooms):
    """Return a function that trains a narrow network once, and returns it with its rooms."""

    @cache
    def train_network(name):
        if name.startswith("spherefusion"):
            changes = {"height": 64, "width": 8}
            peak_learning_rate = 8e-3
        else:
            changes = {"height": 32, "width": 24}
            peak_learning_rate = 5e-3
        torch.manual_seed(0)
        with pytest.MonkeyPatch.context() as monkeypatch:
            monkeypatch.setattr("panodepth.models.resnet.STAGE_BLOCK_COUNTS", (1, 1, 1, 1))
            model = build(name, **changes)
        rooms = make_rooms(model.config.height)
        batch = TrainingBatch(Batch.from_loaded(rooms))
        task = create_task(model, RECIPES["ubotnet"])
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        for learning_rate in np.linspace(peak_learning_rate, 0, STEP_COUNT):
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.zero_grad()
            task.sum_losses(task.compute_losses(batch)).backward()
            optimizer.step()
        return model.eval(), rooms

    return train_network


@pytest.mark.parametrize(
    ("name", "expected_count"),
    [("ubotnet", 133e6), ("ubotnet-lite", 38.3e6), ("unet128", 124e6), ("spherefusion", 42e6)],
)
def test_parameter_count_matches_documentation(name, expected_count):
    with torch.device("meta"):
        model = build(name, height=64 if name == "spherefusion" else 256)
    parameter_count = sum(parameter.numel() for parameter in model.parameters())
    assert parameter_count == pytest.approx(expected_count, rel=0.02)


@pytest.mark.parametrize("name", NETWORKS)
def test_network_overfits_two_rooms(get_overfitted, name):
    model, rooms = get_overfitted(name)
    output = model(rooms.rgb.permute(0, 3, 1, 2) / 255)
    target = rooms.depth.log()
    error = (output.log_depth - target).abs().mean()
    constant_prediction_error = (target - target.median()).abs().mean()
    assert error < 0.3 * constant_prediction_error
    if not name.startswith("spherefusion"):
        cosines = (output.normals.permute(0, 2, 3, 1) * rooms.normals).sum(-1)
        assert cosines.mean() > 0.9


@pytest.mark.parametrize("name", EXPORTED_NETWORKS)
def test_float_export_matches_pytorch_and_predicts(get_overfitted, name, tmp_path):
    model, rooms = get_overfitted(name)
    rgb = rooms.rgb[0].numpy()
    path = tmp_path / "model.onnx"
    export_model(model, path, {})
    outputs = zip(OnnxBackend(path).run(rgb), TorchBackend(model).run(rgb), strict=True)
    for actual, expected in outputs:
        assert actual is expected is None or np.abs(actual - expected).mean() < 1e-4
    result = panodepth.load(path).predict(rgb, camera_height=1.5)
    assert result.confidence is None
    assert (result.normals is None) == name.startswith("spherefusion")
    assert np.median(result.depth / rooms.depth[0].numpy()) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("name", ["spherefusion", "ubotnet"])
def test_calibrated_export_is_quantized_without_logging(
    get_overfitted, name, tmp_path, monkeypatch, capsys
):
    model, rooms = get_overfitted(name)
    images = list(rooms.rgb.numpy())
    path = tmp_path / "model.onnx"
    root_logger = logging.getLogger()
    monkeypatch.setattr(root_logger, "handlers", [])
    error = export_model(model, path, {}, check_image=images[1], calibration_images=images)
    assert 1e-4 < error < 0.02
    assert b"QuantizeLinear" in path.read_bytes()
    assert root_logger.handlers == root_logger.filters == []
    assert capsys.readouterr().err == ""


def test_commands_support_network_without_normals(rendered_dataset, example_directory, tmp_path):
    options = ["--recipe", "spherefusion-360d-mesh", "--height", "64", "--width", "4"]
    run_directory = tmp_path / "run"
    assert main(["train", str(rendered_dataset), str(run_directory), *options, "--steps", "2"]) == 0
    checkpoint_path = run_directory / "last.ckpt"
    model_path = tmp_path / "model.onnx"
    assert main(["export", str(checkpoint_path), str(model_path)]) == 0

    output_directory = tmp_path / "output"
    options = ["--model", str(model_path), "-o", str(output_directory), "--format", "npy,ply"]
    assert main(["predict", str(example_directory / "room.jpg"), *options]) == 0
    suffixes = {path.name.removeprefix("room.") for path in output_directory.glob("room.*")}
    assert suffixes == {"depth.exr", "depth.npy", "ply", "preview.jpg"}

    rgb = RenderedSet(rendered_dataset).read(0).rgb
    actual = panodepth.load(model_path).predict(rgb).depth
    expected = panodepth.load(checkpoint_path).predict(rgb).depth
    np.testing.assert_allclose(actual, expected, rtol=1e-3)
    with pytest.raises(panodepth.InputError, match="use its checkpoint"):
        read_model(model_path)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", NETWORKS)
def test_cuda_graph_matches_cpu(get_overfitted, name):
    model, rooms = get_overfitted(name)
    images = rooms.rgb.numpy()
    expected_maps = [TorchBackend(model).run(image).log_depth for image in images]
    cuda_backend = TorchBackend(model, "cuda")
    for image, expected in zip(images, expected_maps, strict=True):
        assert np.abs(cuda_backend.run(image).log_depth - expected).mean() < 0.01
    model.cpu()
