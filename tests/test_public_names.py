"""The names that the manual shows. Add to these lists; a removal breaks users' programs.

Names of files, and of keys inside them, are covered by the tests of each format.
"""

import inspect
import json
import re
import tomllib
from argparse import ArgumentParser
from importlib import import_module
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import panodepth
from panodepth.cli import COMMANDS
from panodepth.datasets.sample import Sample
from panodepth.evaluation.accumulator import MetricAccumulator
from panodepth.evaluation.predictors import Prediction
from panodepth.evaluation.protocols import PROTOCOLS
from panodepth.models.registry import CONFIGS
from panodepth.models.surface import SURFACES

PYTHON_NAMES = {
    "panodepth": "predict load predict_many InputError Model Options Outcome Result models.build",
    "panodepth:Model": "predict predict_video",
    "panodepth.models.spherefusion": "SphereFusion",
    "panodepth.training.recipes": "Recipe",
    "panodepth.training.run": "train",
    "panodepth.datasets.rendered": "RenderedSet.read",
    "panodepth.sphere.rotation": "rotation",
    "panodepth.sphere.icosphere": "neighbours",
    "panodepth.models.mesh": "ImageToMesh MeshToImage",
    "panodepth.models.published": "MeshEncoder MeshDecoder",
}
MODULES = """sphere.rays models.resnet models.fusion models.ubotnet training.paper_losses
    datasets.layouts datasets.augment evaluation.metrics worlds.places worlds.light worlds.stage"""
PARAMETERS = {
    "panodepth:load": "path device",
    "panodepth:predict": "photo camera_height",
    "panodepth:predict_many": "inputs output formats model device workers ray overwrite every",
    "panodepth:Options": "camera_height fov horizon stereo mask nadir level force",
    "panodepth:Model.predict_video": "every",
    "panodepth:Outcome": "input status outputs error",
    "panodepth.sphere.rotation:rotation": "yaw pitch roll",
    "panodepth.datasets.rendered:RenderedSet": "folder",
    "panodepth.datasets.rendered:RenderedSet.read": "number",
    "panodepth.training.run:train": """data run recipe start validation save_seconds devices
        unlabelled""",
    "panodepth.training.recipes:Recipe": """model pretrained steps minutes batch_size tuned_blocks
        decoder_rate encoder_rate samples seed epochs augmentation max_depth halvings weight_decay
        unlabelled steadiness echoes initial_weights upgrade_architecture tilt_probabilities
        teacher max_photos""",
}

PREDICTION_FLAGS = """--camera-height --fov --horizon --stereo --mask --nadir --no-level --force
    --model --device"""
ASSET_SOURCE_FLAGS = "--assets --skies --photos --textures --pack"
DATASET_FLAGS = "--layout --split --list --rgb --depth --normals --depth-scale"
RECIPE_FLAGS = """--recipe --start --steps --epochs --minutes --batch-size --seed --height --width
    --echoes --steadiness --save-seconds --tuned-blocks --decoder-rate --encoder-rate --samples"""
OPTIONS = {
    "predict": f"{PREDICTION_FLAGS} -o --output --format --every --workers --overwrite --ray",
    "view": f"{PREDICTION_FLAGS} --port",
    "render": f"""{ASSET_SOURCE_FLAGS} --count --seed --height --workers --ray --places --variant
        --motion --frames --camera-heights --stereo --normals --max-depth --camera --validation
        --test --limit --preset""",
    "bake": ASSET_SOURCE_FLAGS,
    "learn": f"{RECIPE_FLAGS} {ASSET_SOURCE_FLAGS} --count",
    "train": f"""{RECIPE_FLAGS} {DATASET_FLAGS} --validation --unlabelled --teacher --max-photos
        --devices""",
    "evaluate": f"""{DATASET_FLAGS} --protocol --predictions --prediction-scale --raw --height
        --model -o""",
    "export": "--calibrate --check --licence --origin",
    "experiment": f"{ASSET_SOURCE_FLAGS} --steps --count --height --width --seeds",
}
ABLATIONS = ("image", "mesh", "bifuse", "unifuse", "uncached")
OPTION_VALUES = {
    "predict a.jpg --format": "png npy ply laz glb plan",
    "predict a.jpg --device": "cpu cuda",
    "predict a.jpg --ray": "auto",
    "render data --variant": "static traffic dynamic",
    "render data --motion": "scattered path fixed",
    "render data --normals": "world",
    "render data --camera": "real",
    "render data --preset": "omnihorizon",
    "render data --places": """all indoor outdoor home office hall garage old_town downtown suburb
        courtyard underpass waterfront field park forest desert mountains""",
    "train data run --recipe": """finetune continue frozen-flat frozen-mesh tuned adapt tiny
        large distill
        spherefusion spherefusion-360d ubotnet ubotnet-lite unet128 ubotnet-pretrain """
    + " ".join(f"spherefusion-360d-{name}" for name in ABLATIONS),
    "evaluate data --split": "train validation test all",
    "evaluate data --layout": """stanford2d3d matterport3d-unifuse matterport3d-bifuse
        matterport3d-2k 3d60 structured3d""",
    "evaluate data --protocol": """indoor outdoor spherefusion spherefusion-360d unifuse omnifusion
        omnifusion-matterport3d 360monodepth ubotnet""",
}
NETWORKS = ["spherefusion", "ubotnet", "ubotnet-lite", "unet128"]
NETWORKS += [f"spherefusion-{name}" for name in ABLATIONS]
DEPTH_METRICS = """absrel sqrel mae rmse rmse_log delta1 delta2 delta3 absrel_aligned delta1_aligned
    absrel_surest edge_f1 sky_iou"""
ANGLE_METRICS = "mean median rmse under_5 under_7.5 under_11.25 under_22.5 under_30"
SAMPLE_KEYS = "scene place frame seconds hour rotation position"
EXTRAS = "view video cluster render train all"


def create_parser(command):
    assert command in COMMANDS
    return import_module(f"panodepth.cli.{command}").add_options(ArgumentParser())


@pytest.mark.parametrize("owner", PYTHON_NAMES)
def test_python_names_are_callable(owner):
    for name in PYTHON_NAMES[owner].split():
        assert callable(attrgetter(name)(resolve_name(owner)))


def test_modules_exist():
    assert [name for name in MODULES.split() if not find_spec(f"panodepth.{name}")] == []


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameters_keep_names_and_order(name):
    expected = PARAMETERS[name].split()
    parameters = inspect.signature(resolve_name(name)).parameters
    assert [parameter for parameter in parameters if parameter in expected] == expected


def test_result_attributes(default_model, room_image):
    result = default_model.predict(room_image[::8, ::8])
    names = ["depth", "normals", "confidence", "up", "camera_height", "scaled", "save"]
    assert [name for name in names if not hasattr(result, name)] == []
    assert result.window.rays(4, 8).shape == (4, 8, 3)
    points, normals, colors = result.scan().cloud()
    assert points.shape == normals.shape == colors.shape
    assert issubclass(panodepth.InputError, ValueError)


@pytest.mark.parametrize("command", OPTIONS)
def test_command_has_options(command):
    listed = re.findall(r"(?<![\w-])--?[a-z][\w-]*", create_parser(command).format_help())
    assert set(OPTIONS[command].split()) - set(listed) == set()


@pytest.mark.parametrize("prefix", OPTION_VALUES)
def test_option_accepts_values(prefix):
    command, *arguments = prefix.split()
    parser = create_parser(command)
    for value in OPTION_VALUES[prefix].split():
        parsed = getattr(parser.parse_args([*arguments, value]), arguments[-1].removeprefix("--"))
        assert parsed in (value, [value])


@pytest.mark.parametrize("name", ["fusion", "cache", "networks", "worlds"])
def test_experiment_exists(name):
    assert create_parser("experiment").parse_args([name, "trials"]).name == name


def test_network_and_surface_names():
    assert set(NETWORKS) <= CONFIGS.keys()
    assert {"flat", "mesh"} <= SURFACES.keys()


def test_metric_keys(make_box_room):
    depth, normals = make_box_room(64)
    depth[:8] = np.inf
    sample = Sample(np.zeros((64, 128, 3), np.uint8), depth, normals)
    keys = set()
    for protocol in "outdoor", "ubotnet":
        scores = MetricAccumulator(PROTOCOLS[protocol])
        scores.add_image("a", Prediction(depth, normals, np.ones_like(depth)), sample)
        keys |= scores.compute_means().keys()
    angle_keys = {f"{kind}_{key}" for kind in ("normal", "colour") for key in ANGLE_METRICS.split()}
    assert {*DEPTH_METRICS.split(), *angle_keys} - keys == set()


def test_rendered_set_keys(rendered_dataset):
    manifest = json.loads((rendered_dataset / "manifest.json").read_text())
    assert {"format_version", "generator", "count", "credits"} <= manifest.keys()
    assert (
        set(SAMPLE_KEYS.split())
        <= json.loads((rendered_dataset / "000000.json").read_text()).keys()
    )


def test_extras():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert set(EXTRAS.split()) <= project["optional-dependencies"].keys()
