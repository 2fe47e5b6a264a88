import cv2
import numpy as np
import pytest

from panodepth.inference.upsampling import GuidedUpsampler
from panodepth.sphere.rays import compute_pixel_rays

COARSE_SHAPE = (32, 64)
NO_SKY = np.zeros(COARSE_SHAPE, bool)
EDGE_COLUMNS = [97, 98, 99, 101, 255]


def make_stripe_images(edge_column):
    """Return a bright vertical stripe that ends at `edge_column`, at full and at coarse size."""
    rgb = np.zeros((128, 256, 3), np.uint8)
    rgb[:, 30:edge_column] = 200
    return rgb, cv2.resize(rgb, COARSE_SHAPE[::-1], interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("edge_column", EDGE_COLUMNS)
def test_depth_edges_follow_guide_without_blending(edge_column):
    rgb, coarse_rgb = make_stripe_images(edge_column)
    coarse_depth = np.where(coarse_rgb[..., 0] > 100, 2, 5).astype(np.float32)
    upsampler = GuidedUpsampler(np.log(coarse_depth), NO_SKY, coarse_rgb=coarse_rgb, rgb=rgb)
    depth = upsampler.upsample_map(coarse_depth)
    assert set(depth.round(4).ravel()) == {2, 5}
    expected = np.where(rgb[..., 0], 2, 5)
    assert (depth.round() != expected).sum(1).max() <= 2


@pytest.mark.parametrize("edge_column", EDGE_COLUMNS)
def test_sky_boundary_is_edge_without_depth_step(edge_column):
    rgb, coarse_rgb = make_stripe_images(edge_column)
    coarse_sky_mask = coarse_rgb[..., 0] > 100
    log_depth = np.zeros(COARSE_SHAPE, np.float32)
    upsampler = GuidedUpsampler(log_depth, coarse_sky_mask, coarse_rgb=coarse_rgb, rgb=rgb)
    sky_mask = upsampler.upsample_sky_mask()
    assert (sky_mask != (rgb[..., 0] > 0)).sum(1).max() <= 2
    other_map = upsampler.upsample_map(coarse_sky_mask.astype(np.float32))
    np.testing.assert_allclose(other_map, sky_mask, atol=1e-5)


@pytest.mark.parametrize("height", [20, 77, 256])
def test_smooth_map_is_interpolated_across_seam(height):
    upsampler = GuidedUpsampler(
        np.zeros(COARSE_SHAPE, np.float32),
        NO_SKY,
        coarse_rgb=np.zeros((*COARSE_SHAPE, 3), np.uint8),
        rgb=np.zeros((height, 2 * height, 3), np.uint8),
    )
    upsampled = upsampler.upsample_map(compute_pixel_rays(32))
    inner_rows = slice(height // 8, -height // 8)
    expected = compute_pixel_rays(height)
    np.testing.assert_allclose(upsampled[inner_rows], expected[inner_rows], atol=4e-3)
