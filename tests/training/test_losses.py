import math

import numpy as np
import pytest
import torch

from panodepth.models.outputs import ModelOutput
from panodepth.sphere.rotation import rotation
from panodepth.training import losses
from panodepth.training.batch import TwinPairs, concatenate_batches
from panodepth.training.batch_augment.yaw import flip_and_yaw_batch
from panodepth.training.pixel_grid import get_pixel_grid


@pytest.fixture
def batch(make_room_batch):
    return make_room_batch(256)


def compute_losses(maps, batch):
    half_resolution_rays = get_pixel_grid(batch.depth.shape[1] // 2, torch.device("cpu")).rays
    return losses.compute_losses(maps, batch, half_resolution_rays)


def create_exact_maps(batch):
    logits = torch.full_like(batch.depth, -20)
    return ModelOutput(batch.depth.log(), batch.normals, sky=logits, confidence=logits)


def test_scale_error_affects_only_metric_term(batch):
    maps = create_exact_maps(batch._replace(depth=2 * batch.depth))
    terms = compute_losses(maps, batch)
    assert terms.pop("metric") == pytest.approx(math.log(2))
    assert terms.pop("bends") < 0.025 and terms.pop("confidence") > 0
    assert max(terms.values()) < 0.011


def test_tilted_floor_costs_chord_of_its_angle(make_room_batch):
    hall = {"low": (-1e4, -1e4, -1.5), "high": (1e4, 1e4, 1.5)}
    batch = make_room_batch(256, **hall)
    batch.depth[:, 80:176] = math.nan
    maps = create_exact_maps(make_room_batch(256, **hall, camera_rotation=rotation(pitch=0.2)))
    assert compute_losses(maps, batch)["bends"] == pytest.approx(2 * math.sin(0.1), abs=0.01)


@pytest.mark.parametrize("error_scale", [0.03, 0.1])
def test_optimal_confidence_is_probability_of_small_error(error_scale):
    errors = torch.tensor(np.random.default_rng(0).laplace(0, error_scale, 20_000))
    logits = torch.linspace(-3, 5, 161)
    best_logit = logits[losses.compute_laplace_nll_loss(logits[:, None], errors).mean(1).argmin()]
    expected = (errors.abs() < losses.CONFIDENCE_THRESHOLD).float().mean().item()
    assert best_logit.sigmoid().item() == pytest.approx(expected, abs=0.015)


def test_opposite_normals_cost_diameter(batch):
    maps = create_exact_maps(batch)._replace(normals=-batch.normals)
    assert compute_losses(maps, batch)["normals"] == pytest.approx(2, abs=1e-3)


def test_masked_pixels_get_no_gradient_and_sky_only_its_own(batch):
    batch.depth[:, :4] = math.inf
    batch.depth[:, 4:8] = math.nan
    batch.normals[:, :, :8] = math.nan
    templates = batch.depth, batch.normals, batch.depth, batch.depth
    outputs = [torch.ones_like(template, requires_grad=True) for template in templates]
    maps = ModelOutput(*outputs)
    sum(compute_losses(maps, batch).values()).backward()
    assert all(output.grad.isfinite().all() for output in outputs)
    assert not any(output.grad[..., 4:8, :].any() for output in outputs)
    assert not maps.log_depth.grad[:, :4].any() and maps.log_depth.grad[:, 8:].any()
    assert (maps.sky.grad[:, :4] < 0).all()


def test_sample_weight_scales_all_terms_but_gravity(make_room_batch):
    batch = make_room_batch(32)
    maps = create_exact_maps(make_room_batch(32, high=(2, 2, 2)))
    assert "gravity" not in compute_losses(maps, batch)
    maps = maps._replace(up_votes=torch.tensor([[[5.0, 0, 0], [0.1, 0, 0]]]))
    full = compute_losses(maps, batch)
    weighted = compute_losses(maps, batch._replace(loss_weight=torch.tensor([0.3])))
    assert full.keys() == losses.LOSS_WEIGHTS.keys()
    assert full.pop("gravity") == weighted.pop("gravity") == pytest.approx(1.2 * 2**0.5, abs=1e-3)
    torch.testing.assert_close(weighted, {name: 0.3 * term for name, term in full.items()})


def test_consistency_loss_is_scale_difference_on_shared_surfaces(make_room_batch):
    first = make_room_batch(32)
    twin, source_columns = flip_and_yaw_batch(first, np.random.default_rng(0))
    batch = concatenate_batches([first, twin])
    twins = TwinPairs(torch.tensor([0]), source_columns)
    log_depth = batch.depth.log()
    assert losses.compute_consistency_loss(log_depth, batch, twins) == 0
    log_depth[0] += math.log(2)
    log_depth[0, :, :10] = 9
    batch.depth[0, :, :10] = math.nan
    log_depth[1, :5] = 9
    batch.depth[1, :5] = math.inf
    assert losses.compute_consistency_loss(log_depth, batch, twins) == pytest.approx(math.log(2))
