"""Whole training runs, with small networks."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch

import panodepth
from panodepth.cli import main
from panodepth.datasets.rendered import RenderedSet
from panodepth.io.locking import DirectoryLockedError
from panodepth.models.checkpoint import average_checkpoints, read_checkpoint, read_model
from panodepth.models.spherefusion import SphereFusionConfig
from panodepth.models.torch_backend import TorchBackend
from panodepth.runtime.pretrained import DEFAULT_MODEL_PATH
from panodepth.training.initial_model import create_initial_model
from panodepth.training.recipes import RECIPES
from panodepth.training.run import train

TINY = RECIPES["tiny"]
SINGLE_THREAD_ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1"}
# In bf16, the result would depend on how a batch is divided.
FLOAT32_SCRIPT = """
import sys
import panodepth.training.trainer
from panodepth.cli import main
panodepth.training.trainer.has_bf16 = lambda: False
sys.exit(main())
"""


def shrink_recipe(recipe, steps):
    """Keep the recipe's architecture and settings, at a small size and with random weights."""
    config = recipe.model
    if isinstance(config, SphereFusionConfig):
        config = replace(
            TINY.model,
            surface=config.surface,
            bands=((1, 2), (2, 1), (1, 2)) if config.bands else None,
            gravity=config.gravity,
            lora_rank=min(config.lora_rank, 2),
        )
    else:
        config = replace(config, height=64, width=4)
    return replace(
        recipe.scale_batch(2),
        model=config,
        pretrained=None,
        initial_weights=None,
        requires_teacher=False,
        steps=steps,
        minutes=None,
        epochs=None,
    )


def run_command(*arguments):
    return main([str(argument) for argument in arguments])


def read_header(run_directory):
    return read_checkpoint(run_directory / "last.ckpt")["panodepth"]


def read_run_model(run_directory):
    return read_model(run_directory / "last.ckpt")


def compute_absrel(model, sample, max_depth):
    sample = sample.resize_to_height(model.config.height)
    predicted_depth = np.exp(TorchBackend(model).run(sample.rgb).log_depth)
    valid_mask = sample.depth <= max_depth
    return np.abs(predicted_depth[valid_mask] / sample.depth[valid_mask] - 1).mean()


@pytest.mark.parametrize("name", RECIPES)
def test_recipe_updates_weights_and_reports_their_absrel(
    rendered_dataset, single_sample_dataset, photo_directory, tmp_path, name
):
    recipe = shrink_recipe(RECIPES[name], steps=2)
    run_directory = tmp_path / "run"
    metrics = train(
        rendered_dataset,
        run_directory,
        recipe,
        validation=single_sample_dataset,
        unlabelled=photo_directory if recipe.unlabelled else None,
    )
    assert read_header(run_directory)["steps"] == 2
    model = read_run_model(run_directory)
    torch.manual_seed(recipe.seed)
    initial_model = create_initial_model(recipe, start=None)
    parameter_pairs = zip(model.parameters(), initial_model.parameters(), strict=True)
    max_change = max((final - initial).abs().max() for final, initial in parameter_pairs)
    assert 0 < max_change < 5 * recipe.decoder_rate
    sample = RenderedSet(single_sample_dataset).read(0)
    expected_absrel = compute_absrel(model, sample, max_depth=recipe.max_depth or 80)
    assert metrics["val_absrel"] == pytest.approx(expected_absrel, rel=0.03)


@pytest.mark.parametrize(("surface", "height"), [("flat", 32), ("mesh", 64)])
def test_training_lowers_depth_and_normal_losses(rendered_dataset, tmp_path, surface, height):
    def train_and_validate(steps):
        config = replace(TINY.model, surface=surface, height=height)
        recipe = replace(TINY, model=config, steps=steps)
        return train(rendered_dataset, tmp_path / str(steps), recipe, validation=rendered_dataset)

    initial_metrics = train_and_validate(steps=1)
    final_metrics = train_and_validate(steps=100)
    assert final_metrics["val_metric"] < 0.7 * initial_metrics["val_metric"]
    assert final_metrics["val_normals"] < 0.7 * initial_metrics["val_normals"]


def test_epochs_count_passes_over_all_datasets(rendered_dataset, tmp_path):
    options = ["--recipe", "unet128", "--height", 32, "--width", 4, "--epochs", 3]
    assert run_command("train", rendered_dataset, rendered_dataset, tmp_path, *options) == 0
    assert read_header(tmp_path)["steps"] == 3 * 16 // 4


def test_pretrained_ubotnet_fine_tunes_without_normals(
    rendered_dataset, write_paired_dataset, tmp_path
):
    options = ["--recipe", "ubotnet-pretrain", "--height", 32, "--width", 4, "--steps", 2]
    assert run_command("train", rendered_dataset, tmp_path / "pretrained", *options) == 0
    dataset_directory = write_paired_dataset("{}.jpg", "{}.png", scale=1000)
    options = ["--rgb", "*.jpg", "--depth", "*.png", "--depth-scale", 1000, "--steps", 2]
    options += ["--recipe", "ubotnet", "--start", tmp_path / "pretrained" / "last.ckpt"]
    assert run_command("train", dataset_directory, tmp_path / "tuned", *options) == 0
    pretrained_weight = read_run_model(tmp_path / "pretrained").depth[2].weight
    tuned_weight = read_run_model(tmp_path / "tuned").depth[2].weight
    assert 0 < (tuned_weight - pretrained_weight).abs().max() < 0.001


@pytest.mark.parametrize("name", ["adapt", "unet128"])
def test_recipe_trains_with_echoes(rendered_dataset, photo_directory, tmp_path, name):
    recipe = replace(shrink_recipe(RECIPES[name], steps=2), echoes=2)
    unlabelled = photo_directory if recipe.unlabelled else None
    train(rendered_dataset, tmp_path / "run", recipe, unlabelled=unlabelled)
    assert read_header(tmp_path / "run")["steps"] == 2


def test_lora_checkpoint_omits_backbone_and_resumes(rendered_dataset, tmp_path):
    layers = []
    for step_count in 1, 2:
        train(rendered_dataset, tmp_path, shrink_recipe(RECIPES["large"], steps=step_count))
        layers.append(read_run_model(tmp_path).encoder.blocks[0].query)
    assert torch.equal(layers[0].weight, layers[1].weight)
    assert not torch.equal(layers[0].lora_b, layers[1].lora_b)
    stored = read_checkpoint(tmp_path / "last.ckpt")["state_dict"]
    assert "model.encoder.blocks.0.query.weight" not in stored
    (tmp_path / "backbone.safetensors").unlink()
    with pytest.raises(panodepth.InputError, match=r"backbone\.safetensors: missing"):
        read_run_model(tmp_path)


def test_two_processes_match_one_process(rendered_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("panodepth.training.trainer.has_bf16", lambda: False)
    expected_metrics = train(
        rendered_dataset, tmp_path / "single", replace(TINY, steps=4), validation=rendered_dataset
    )
    script_path = tmp_path / "train_float32.py"
    script_path.write_text(FLOAT32_SCRIPT)
    command = [sys.executable, script_path, "train", rendered_dataset, tmp_path / "distributed"]
    command += ["--recipe", "tiny", "--steps", "4", "--devices", "2", "--save-seconds", "0"]
    command += ["--validation", rendered_dataset]
    process = subprocess.run(command, capture_output=True, env=SINGLE_THREAD_ENVIRONMENT)
    assert process.returncode == 0, process.stderr
    assert process.stdout.count(b"val_absrel") == 1
    metrics = json.loads(process.stdout.splitlines()[-1])
    assert metrics["val_metric"] == pytest.approx(expected_metrics["val_metric"], abs=2e-3)
    actual_weight = read_run_model(tmp_path / "distributed").decoder.head.weight
    expected_weight = read_run_model(tmp_path / "single").decoder.head.weight
    torch.testing.assert_close(actual_weight, expected_weight, atol=1e-3, rtol=0)


def test_several_start_checkpoints_are_averaged(rendered_dataset, tmp_path):
    paths = []
    for step_count in 1, 2, 3:
        train(rendered_dataset, tmp_path / str(step_count), replace(TINY, steps=step_count))
        paths.append(tmp_path / str(step_count) / "last.ckpt")
    expected = torch.stack([read_model(path).decoder.head.weight for path in paths]).mean(0)
    torch.testing.assert_close(average_checkpoints(paths).decoder.head.weight, expected)
    options = ["--recipe", "tiny", "--steps", 1, "--decoder-rate", 0, "--encoder-rate", 0]
    options += [f"--start={path}" for path in paths]
    assert run_command("train", rendered_dataset, tmp_path / "mean", *options) == 0
    torch.testing.assert_close(read_run_model(tmp_path / "mean").decoder.head.weight, expected)


def test_export_rejects_different_networks_and_missing_output_path(
    rendered_dataset, tiny_model_path, tmp_path, capsys
):
    train(rendered_dataset, tmp_path, replace(TINY, steps=1))
    output_path = tmp_path / "mean.onnx"
    assert run_command("export", tmp_path / "last.ckpt", tiny_model_path, output_path) == 1
    assert "another" in capsys.readouterr().err
    # The last of several model files may be an input, so it must not be overwritten.
    output_path.write_text("existing")
    assert run_command("export", tiny_model_path, tiny_model_path, output_path) == 1
    assert output_path.read_text() == "existing"


def test_run_holds_lock_until_killed_and_resumes_to_same_weights(rendered_dataset, tmp_path):
    recipe = replace(TINY, steps=10)
    killed_directory = tmp_path / "killed"
    arguments = ["train", rendered_dataset, killed_directory, "--recipe", "tiny", "--steps", "10"]
    # Before its fourth step, the process blocks on its standard input.
    script = (
        "import sys; from panodepth.cli import main;"
        "from panodepth.training.lightning_module import TrainingModule as module;"
        "module.on_train_batch_start = lambda self, *_: self.step_count == 3 and input(); main()"
    )
    command = [sys.executable, "-c", script, *arguments, "--save-seconds", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=SINGLE_THREAD_ENVIRONMENT) as process:
        try:
            while not (killed_directory / "last.ckpt").exists() and process.poll() is None:
                time.sleep(0.05)
            with pytest.raises(DirectoryLockedError):
                train(rendered_dataset, killed_directory, recipe)
        finally:
            process.kill()
    assert 0 < read_header(killed_directory)["steps"] <= 3
    assert run_command(*arguments) == 0
    train(rendered_dataset, tmp_path / "uninterrupted", recipe)
    expected_state = read_run_model(tmp_path / "uninterrupted").state_dict()
    torch.testing.assert_close(read_run_model(killed_directory).state_dict(), expected_state)


def test_resume_reads_checkpoint_once_and_rejects_changed_recipe(
    rendered_dataset, tmp_path, monkeypatch
):
    train(rendered_dataset, tmp_path, replace(TINY, steps=1))
    load_spy = Mock(wraps=torch.load)
    monkeypatch.setattr(torch, "load", load_spy)
    train(rendered_dataset, tmp_path, replace(TINY, steps=2))
    assert load_spy.call_count == 1
    assert read_header(tmp_path)["steps"] == 2
    with pytest.raises(panodepth.InputError, match="another seed"):
        train(rendered_dataset, tmp_path, replace(TINY, seed=1))


def test_default_recipe_fine_tunes_default_model(rendered_dataset, tmp_path):
    options = ["--steps", 1, "--batch-size", 1, "--tuned-blocks", 1]
    assert run_command("train", rendered_dataset, tmp_path, *options) == 0
    initial_weight = read_model(DEFAULT_MODEL_PATH).decoder.head.weight
    tuned_weight = read_run_model(tmp_path).decoder.head.weight
    assert 0 < (tuned_weight - initial_weight).abs().max() < 0.01


def test_fine_tuned_model_file_exports_with_similar_depth(
    rendered_dataset, tiny_model_path, tmp_path
):
    options = ["--steps", 2, "--start", tiny_model_path]
    assert run_command("train", rendered_dataset, tmp_path, *options) == 0
    assert run_command("export", tmp_path / "last.ckpt", tmp_path / "tuned.onnx") == 0
    rgb = RenderedSet(rendered_dataset).read(0).resize_to_height(16).rgb
    initial_log_depth = panodepth.load(tiny_model_path).network.run(rgb).log_depth
    tuned_log_depth = panodepth.load(tmp_path / "tuned.onnx").network.run(rgb).log_depth
    assert 0 < np.abs(tuned_log_depth - initial_log_depth).mean() < 0.02


def test_learn_renders_during_training_and_extends_run(tmp_path):
    for minutes in 0.002, 0.02:
        options = ["--recipe", "tiny", "--height", 32, "--batch-size", 2, "--count", 3]
        assert run_command("learn", tmp_path, *options, "--minutes", minutes) == 0
        assert 0 <= read_header(tmp_path)["seconds"] - 60 * minutes < 5
    assert RenderedSet(tmp_path / "data").list_indices() == [0, 1, 2]


def test_checkpoint_reader_runs_no_code(tmp_path):
    marker_path = tmp_path / "marker"

    class FileCreator:
        def __reduce__(self):
            return marker_path.touch, ()

    torch.save({"panodepth": FileCreator()}, tmp_path / "invalid.ckpt")
    with pytest.raises(panodepth.InputError, match="not a panodepth checkpoint"):
        read_model(tmp_path / "invalid.ckpt")
    assert not marker_path.exists()
