"""Compares each layer with a reference implementation or an analytic result."""

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from torch.nn import functional as F

from panodepth.models import mesh
from panodepth.models.bands import grid_to_tokens, upsample_width
from panodepth.models.dinov2 import Dinov2
from panodepth.models.equirectangular import CircularConv2d
from panodepth.models.fusion import GateFuse
from panodepth.models.gravity import votes_to_up
from panodepth.models.sparse_resample import SparseResample
from panodepth.models.surface import SURFACES
from panodepth.models.ubotnet import HEAD_COUNT, BlurPool, RelativeAttention
from panodepth.sphere import icosphere
from panodepth.sphere.rays import compute_pixel_rays

SATURATING_LOGIT = 99


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


def assert_same_values_and_gradients(actual, expected, inputs):
    torch.testing.assert_close(actual, expected)
    grad_output = torch.randn_like(expected)
    torch.testing.assert_close(
        torch.autograd.grad(actual, inputs, grad_output),
        torch.autograd.grad(expected, inputs, grad_output),
    )


@pytest.mark.parametrize(("level", "batch_size"), [(0, 1), (2, 3), (5, 2)])
def test_mesh_conv_matches_reference(level, batch_size):
    conv = mesh.MeshConv(5, 7, level).double()
    torch.nn.init.normal_(conv.bias)
    x = torch.randn(20 * 4**level, batch_size, 5, dtype=torch.double, requires_grad=True)
    stencil_features = [x, *(x[column] for column in icosphere.neighbours(level).T)]
    pairs = zip(stencil_features, conv.weight.chunk(4), strict=True)
    expected = sum(features @ matrix for features, matrix in pairs) + conv.bias
    assert_same_values_and_gradients(conv(x), expected, [x, conv.weight, conv.bias])


def test_sparse_resample_matches_reference():
    indices = torch.randint(9, (30, 4))
    weights = torch.rand(30, 4)
    x = torch.randn(11, 2, 3, requires_grad=True)
    expected = (x[indices] * weights[..., None, None]).sum(1)
    actual = SparseResample(indices.numpy(), weights.numpy())(x)
    assert_same_values_and_gradients(actual, expected, [x])


def test_circular_conv_matches_circular_padding():
    conv = CircularConv2d(3, 4).double()
    x = torch.randn(2, 3, 5, 8, dtype=torch.double, requires_grad=True)
    padded = F.pad(x, (1, 1, 0, 0), "circular")
    expected = F.conv2d(padded, conv.weight, conv.bias, padding=(1, 0))
    assert_same_values_and_gradients(conv(x), expected, [x, conv.weight])


def test_mesh_upsample_interpolates_face_centers():
    coarse = torch.tensor(icosphere.compute_face_centers(3))[:, None]
    fine = torch.tensor(icosphere.compute_face_centers(4))[:, None]
    upsampled = mesh.create_mesh_upsample(4)(coarse)
    interpolation_error = (upsampled - fine).norm(dim=-1).mean()
    nearest_error = (coarse.repeat_interleave(4, 0) - fine).norm(dim=-1).mean()
    assert interpolation_error < 0.6 * nearest_error
    torch.testing.assert_close(upsampled[3::4], coarse)


@pytest.mark.parametrize("surface", SURFACES.values(), ids=SURFACES)
def test_surface_round_trip_preserves_smooth_field(surface):
    image = torch.tensor(compute_pixel_rays(64)).permute(2, 0, 1)[None]
    x = surface.create_image_to_surface(64)(image)
    torch.testing.assert_close(surface.depth_to_space(surface.space_to_depth(x)), x)
    upsampled = surface.create_upsample(64)(surface.max_pool(x))
    actual = surface.create_surface_to_image(64)(upsampled)
    torch.testing.assert_close(actual, image, atol=0.09, rtol=0)


@pytest.mark.parametrize(("reset", "update"), [(1, 0), (0, 1), (1, 1)])
def test_gate_fuse_weights_inputs_independently(reset, update):
    fuse = GateFuse(SURFACES["mesh"], 4)
    fuse.reset.bias.data[:] = SATURATING_LOGIT if reset else -SATURATING_LOGIT
    fuse.update.bias.data[:] = SATURATING_LOGIT if update else -SATURATING_LOGIT
    surface_features, image_features = torch.randn(2, 20, 1, 4)
    expected = reset * surface_features + update * image_features
    torch.testing.assert_close(fuse(surface_features, image_features), expected)


def test_dinov2_matches_transformers(tmp_path):
    config = transformers.Dinov2Config(
        hidden_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        image_size=70,
        layerscale_value=0.5,
    )
    reference = transformers.Dinov2Model(config).eval()
    reference.save_pretrained(tmp_path)
    encoder = Dinov2(128, feature_layers=(2,), bands=((3, 1),))
    encoder.load_pretrained(load_file(tmp_path / "model.safetensors"))
    image = torch.rand(2, 3, 42, 84)
    expected = reference(encoder.normalize(image)).last_hidden_state[:, 1:]
    torch.testing.assert_close(encoder(image), expected, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("factor", [1, 2, 4])
def test_upsample_width_matches_circular_interpolation(factor):
    x = torch.randn(2, 3, 5, 4)
    padded = F.pad(x.permute(0, 3, 1, 2), (1, 1, 0, 0), "circular")
    interpolated = F.interpolate(padded, scale_factor=(1, factor), mode="bilinear")
    expected = interpolated[..., factor:-factor].permute(0, 2, 3, 1)
    torch.testing.assert_close(upsample_width(x, factor), expected)


def test_grid_to_tokens_averages_columns_per_band():
    grid = torch.arange(8.0).view(2, 4, 1)
    tokens = grid_to_tokens(grid, bands=((1, 2), (1, 1)))
    assert tokens.flatten().tolist() == [0.5, 2.5, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ([(0, 0, 1), (0, 0, 3)], (0, 0, 1)),
        ([(3, 0, 4), (-3, 0, 4)], (0, 0, 0.8)),
        ([(0, 0, 0), (0, 0, 0)], (0, 0, 0)),
    ],
)
def test_up_vector_length_measures_vote_agreement(votes, expected):
    assert votes_to_up(torch.tensor(votes).float()).tolist() == pytest.approx(expected)


def test_relative_attention_matches_reference():
    height = 2
    width = 2 * height
    head_width = 2
    layer = RelativeAttention(HEAD_COUNT * head_width, height)
    x = torch.randn(1, HEAD_COUNT * head_width, height, width)
    query, key, value = layer.project(x)[0].view(3, HEAD_COUNT, head_width, -1)
    expected = torch.empty_like(query)
    for head, row, column in np.ndindex(HEAD_COUNT, height, width):
        position_keys = [
            layer.row_embed[key_row - row + height - 1]
            + layer.column_embed[key_column - column + width - 1]
            for key_row, key_column in np.ndindex(height, width)
        ]
        pixel = row * width + column
        scores = query[head, :, pixel] @ (key[head] + torch.stack(position_keys, 1))
        expected[head, :, pixel] = value[head] @ (scores / head_width**0.5).softmax(0)
    torch.testing.assert_close(layer(x), expected.view_as(x))


def test_blur_pool_impulse_response():
    x = torch.zeros(1, 1, 8, 8)
    x[..., 4, 4] = 16
    assert BlurPool(1)(x)[0, 0, 1:3, 1:3].tolist() == [[1, 3], [3, 9]]
