"""Recipes, their command-line options, their stored form and their initial weights."""

from argparse import ArgumentParser
from dataclasses import fields, replace

import pytest
import torch

from panodepth.cli.recipes import add_recipe_options, apply_recipe_options
from panodepth.models.checkpoint import read_model
from panodepth.models.config_format import parse_config, serialize_config
from panodepth.models.registry import CONFIGS
from panodepth.models.spherefusion import SphereFusion
from panodepth.runtime.pretrained import PRETRAINED_MODELS, PretrainedModel
from panodepth.training.initial_model import create_initial_model
from panodepth.training.model_upgrade import upgrade_model
from panodepth.training.recipe_format import serialize_recipe
from panodepth.training.recipes import RECIPES, Recipe
from panodepth.training.tasks import NO_TILT, create_task, get_task_type


def parse_recipe(name, arguments):
    parser = ArgumentParser()
    add_recipe_options(parser, default=name)
    return apply_recipe_options(RECIPES[name], parser.parse_args(["run", *arguments.split()]))


@pytest.mark.parametrize(
    ("name", "batch_size", "photo_count"),
    [("distill", 48, 24), ("distill", 8, 4), ("distill", 1, 1), ("adapt", 6, 2), ("large", 40, 0)],
)
def test_batch_size_scales_photo_count(name, batch_size, photo_count):
    recipe = parse_recipe(name, f"--batch-size {batch_size}")
    assert (recipe.batch_size, recipe.unlabelled) == (batch_size, photo_count)


def test_other_height_drops_latitude_bands():
    assert parse_recipe("large", "--height 384").model == RECIPES["large"].model
    assert parse_recipe("large", "--height 128").model.bands is None


def test_other_width_drops_pretrained_encoder():
    assert parse_recipe("spherefusion", "--width 64").pretrained == "microsoft/resnet-50"
    assert parse_recipe("spherefusion", "--width 8").pretrained is None


@pytest.mark.parametrize("has_gravity_head", [False, True])
def test_only_network_with_gravity_head_trains_on_tilts(has_gravity_head):
    recipe = RECIPES["tiny"]
    task = create_task(SphereFusion(replace(recipe.model, gravity=has_gravity_head)), recipe)
    expected = recipe.tilt_probabilities if has_gravity_head else NO_TILT
    assert task.get_tilt_probabilities() == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("finetune", None), ("spherefusion", None), ("ubotnet", 150)]
)
def test_task_supplies_depth_limit(name, expected):
    assert get_task_type(RECIPES[name].model).max_depth == expected


def test_checkpoint_stores_every_recipe_field():
    assert len(serialize_recipe(Recipe())) == len(fields(Recipe))


@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
def test_config_round_trips(config):
    assert len(serialize_config(config)) == len(fields(config))
    assert parse_config(serialize_config(config)) == config


@pytest.mark.parametrize("name", ["finetune", "continue", "adapt", "distill"])
def test_recipe_starts_from_pretrained_weights(monkeypatch, tiny_model_path, name):
    monkeypatch.setitem(PRETRAINED_MODELS, "small", PretrainedModel(tiny_model_path, "CC0-1.0"))
    model = create_initial_model(RECIPES[name], start=None)
    default_model = read_model(tiny_model_path)
    assert torch.equal(model.decoder.head.weight, default_model.decoder.head.weight)
    assert model.config == replace(default_model.config, gravity=name == "distill")


def test_upgrade_averages_positions_within_bands():
    model = SphereFusion(RECIPES["tiny"].model)
    target = replace(model.config, bands=((1, 4), (2, 1), (1, 2)), gravity=True)
    upgraded = upgrade_model(model, target)
    assert upgraded.config == target
    (before,), (after,) = model.encoder.pos_embed, upgraded.encoder.pos_embed
    torch.testing.assert_close(after[1], before[4:8].mean(0))
    torch.testing.assert_close(after[2:18], before[8:24])
    torch.testing.assert_close(upgraded.decoder.state_dict(), model.decoder.state_dict())
