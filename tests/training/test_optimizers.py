from dataclasses import replace

import pytest

from panodepth.models.spherefusion import SphereFusion
from panodepth.training.optimizers import MuonAdamWSetup
from panodepth.training.recipes import RECIPES

RECIPE = replace(RECIPES["tiny"], encoder_rate=1, decoder_rate=10)


def create_setup(tuned_blocks=2, lora_rank=0):
    model = SphereFusion(replace(RECIPE.model, gravity=True, lora_rank=lora_rank))
    return MuonAdamWSetup(model, replace(RECIPE, tuned_blocks=tuned_blocks))


def get_peak_rates(optimizer):
    groups = optimizer.param_groups
    return {name: group["peak_lr"] for group in groups for name in group["param_names"]}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {},
            {
                "encoder.blocks.1.query.weight": 1,
                "encoder.blocks.0.query.weight": 0.85,
                "encoder.patch_embed.weight": 0.85,
                "encoder.pos_embed": 0.6,
                "gravity.hidden.weight": 4,
                "decoder.head.weight": 10,
            },
        ),
        (
            {"tuned_blocks": 1},
            {
                "encoder.blocks.1.query.weight": 1,
                "encoder.blocks.0.query.weight": None,
                "encoder.pos_embed": None,
            },
        ),
        (
            {"lora_rank": 2},
            {
                "encoder.blocks.1.query.lora_a": 1,
                "encoder.blocks.0.query.lora_b": 0.96,
                "encoder.blocks.0.query.bias": 0.15,
                "encoder.pos_embed": 0.15,
                "encoder.blocks.1.query.weight": None,
                "encoder.patch_embed.weight": None,
            },
        ),
    ],
)
def test_adamw_rates_follow_layer_decay_and_freezing(options, expected):
    adamw, _ = create_setup(**options).create_optimizers()
    rates = get_peak_rates(adamw)
    assert {name: rates.get(name) for name in expected} == expected


def test_each_trainable_parameter_has_one_optimizer():
    setup = create_setup(lora_rank=2)
    adamw_rates, muon_rates = map(get_peak_rates, setup.create_optimizers())
    trainable = [name for name, value in setup.model.named_parameters() if value.requires_grad]
    assert sorted([*adamw_rates, *muon_rates]) == sorted(trainable)
    assert "decoder.encode.0.weight" in muon_rates


def test_rate_warms_up_and_decays_to_zero():
    factors = map(create_setup().compute_rate_factor, [0, 0.03, 0.25, 0.625, 1, 1.1])
    assert list(factors) == pytest.approx([0.01, 1, 1, 0.5, 0, 0])
