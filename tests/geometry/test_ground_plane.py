import numpy as np
import pytest

from panodepth.geometry.ground_plane import fit_ground_plane
from panodepth.sphere.rays import compute_pixel_rays
from panodepth.sphere.rotation import rotation


@pytest.mark.parametrize("seed", range(5))
def test_fit_selects_floor_below_table(make_box_room, seed):
    rng = np.random.default_rng(seed)
    camera_rotation = rotation(rng.uniform(0, 6), *rng.uniform(-0.15, 0.15, 2))
    up = camera_rotation[2]
    depth, normals = make_box_room(
        128, low=(-4, -4, -1.5), high=(4, 4, 1), camera_rotation=camera_rotation
    )
    rays = compute_pixel_rays(128)
    downward_cosine = -(rays @ up)
    table_distance = 0.7
    depth = np.where(downward_cosine > 0.7, table_distance / downward_cosine, depth)
    noisy_depth = depth * rng.normal(1, 0.01, depth.shape)

    ground_plane = fit_ground_plane(rays, noisy_depth, normals)

    assert ground_plane.distance == pytest.approx(1.5, rel=0.01)
    np.testing.assert_allclose(ground_plane.normal, up, atol=0.01)


def test_fit_returns_none_without_ground():
    rays = compute_pixel_rays(64)
    assert fit_ground_plane(rays, np.full((64, 128), np.inf), -rays) is None
