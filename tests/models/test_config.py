"""Network configurations: their validation, their stored form and their stored weight names."""

import json

import pytest

from panodepth.errors import ParameterError
from panodepth.models import build
from panodepth.models.config_format import parse_config, serialize_config
from panodepth.models.registry import CONFIGS
from panodepth.models.weight_names import migrate_weight_names

VERSION_1_NAMES = {
    "encoder.positions": "encoder.pos_embed",
    "encoder.blocks.11.narrow.lora_a": "encoder.blocks.11.fc2.lora_a",
    "encoder.blocks.3.mix.rounded": "encoder.blocks.3.proj.quantized_weight",
    "decoder.spread.2.ring.step": "decoder.reassemble.2.row_proj.weight_scale",
    "gravity.hidden.weight": "gravity.hidden.weight",
    "encoder.narrow.3.bias": "encoder.reduce.3.bias",
    "mesh_encoder.stages.0.1.second.0.weight": "mesh_encoder.stages.0.1.conv2.0.weight",
    "fuse.0.own.weight": "fuse.0.surface_conv.weight",
    "fuse.0.image.weight": "fuse.0.image_conv.weight",
    "fuse.4.mix.bias": "fuse.4.proj.bias",
    "enlarge.0.weight": "upsample.0.weight",
    "middle.0.layers.3.rows": "middle.0.layers.3.row_embed",
    "middle.0.layers.3.columns": "middle.0.layers.3.column_embed",
}


@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
def test_config_round_trips_through_json(config):
    assert parse_config(json.loads(json.dumps(serialize_config(config)))) == config


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("unet", {}, "name is 'unet'; expected one of"),
        ("panodepth-small", {"surface": "cube"}, "surface is 'cube'; expected mesh or flat"),
        ("panodepth-small", {"height": 40}, "height is 40; expected a positive multiple of 16"),
        ("panodepth-small", {"height": 128}, "height is 128; expected 256, for the bands"),
        ("panodepth-small", {"bands": ((16, 3),)}, "factors that divide 32"),
        ("panodepth-small", {"surface": "mesh", "height": 32, "bands": None}, "at least 64"),
        ("spherefusion", {"height": 96}, "height is 96; expected a power of two"),
        ("ubotnet", {"height": 16}, "height is 16; expected a multiple of 16 of at least 32"),
    ],
)
def test_build_rejects_invalid_config(name, changes, message):
    with pytest.raises(ParameterError, match=message):
        build(name, **changes)


def test_weight_name_migration_is_idempotent():
    migrated = migrate_weight_names(dict.fromkeys(VERSION_1_NAMES))
    assert list(migrated) == list(VERSION_1_NAMES.values())
    assert migrate_weight_names(migrated) == migrated
