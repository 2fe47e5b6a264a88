import math

import pytest
import torch

from panodepth.training.optimizers import AdamStepDecaySetup
from panodepth.training.paper_losses import (
    compute_berhu_loss,
    compute_spherefusion_losses,
    compute_ubotnet_losses,
)
from panodepth.training.recipes import RECIPES


def test_berhu_is_linear_below_threshold_and_quadratic_above():
    values = compute_berhu_loss(torch.tensor([0.1, -0.2, 1.0]), 0.2)
    assert values.tolist() == pytest.approx([0.1, 0.2, (1 + 0.04) / 0.4])


def test_spherefusion_loss_of_each_level_ignores_sky_and_holes():
    depth = torch.full((1, 16, 32), 2.0)
    depth[:, :4] = math.inf
    depth[:, -4:] = math.nan
    terms = compute_spherefusion_losses(
        [torch.full((20, 1), 2.1), torch.full((320, 1), 3.0)], depth
    )
    assert terms == pytest.approx({"level0": 0.1, "level2": 2.6}, rel=1e-5)


def test_ubotnet_loss_maps_sky_to_one_and_scales_threshold_with_largest_error():
    depth = torch.tensor([[[15, math.inf, math.nan]]])
    normals = torch.full((1, 3, 1, 3), math.nan)
    normals[0, :, 0, 0] = torch.tensor([0, 0, 1])
    terms = compute_ubotnet_losses(
        normalized_depth=torch.tensor([[[0.15, 0.5, 0.9]]]),
        normal_colors=torch.full((1, 3, 1, 3), 0.5),
        target_depth=depth,
        target_normals=normals,
    )
    assert terms == pytest.approx({"depth": (0.05 + 0.26 / 0.2) / 2, "colours": 0.5 / 3})


def test_spherefusion_learning_rate_halves_every_ten_epochs():
    setup = AdamStepDecaySetup(torch.nn.Linear(1, 1), RECIPES["spherefusion"])
    factors = [setup.compute_rate_factor(epoch / 30) for epoch in (0, 9.9, 10.1, 29.9)]
    assert factors == [1, 1, 0.5, 0.25]
