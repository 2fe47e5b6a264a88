import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from panodepth.sphere.rays import angles_to_rays, compute_pixel_rays, rays_to_pixels
from panodepth.sphere.resample import subsample_image
from panodepth.sphere.rotation import compute_leveling_rotation, rotation
from panodepth.sphere.window import FULL_SPHERE, Window

WINDOW_ACROSS_SEAM = Window(left=2.0, right=4.5, top=1.0, bottom=-0.3)


@pytest.mark.parametrize(
    ("latitude", "longitude", "expected"),
    [(0, 0, (1, 0, 0)), (0, 90, (0, -1, 0)), (0, -90, (0, 1, 0)), (90, 0, (0, 0, 1))],
)
def test_angles_to_rays_follows_axis_convention(latitude, longitude, expected):
    ray = angles_to_rays(*np.radians([latitude, longitude]))
    np.testing.assert_allclose(ray, expected, atol=1e-6)


def test_pixel_centers_are_at_half_steps():
    np.testing.assert_allclose(compute_pixel_rays(2)[0, 0], (-0.5, 0.5, 0.5**0.5), atol=1e-6)


def test_rays_to_pixels_inverts_pixel_rays():
    coordinates = rays_to_pixels(compute_pixel_rays(9), height=9, width=18)
    np.testing.assert_allclose(coordinates, np.mgrid[:9, :18], atol=1e-4)


def test_window_rays_to_pixels_inverts_rays_across_seam():
    coordinates = WINDOW_ACROSS_SEAM.rays_to_pixels(WINDOW_ACROSS_SEAM.rays(9, 14), 9, 14)
    np.testing.assert_allclose(coordinates, np.mgrid[:9, :14], atol=1e-4)


def test_strided_window_rays_match_subsampled_rays():
    expected = subsample_image(compute_pixel_rays(11, 23), 3)
    np.testing.assert_array_equal(FULL_SPHERE.rays(11, 23, stride=3), expected)


@pytest.mark.parametrize("seed", range(5))
def test_rotation_matches_scipy_and_leveling_recovers_tilt(seed):
    yaw, pitch, roll = np.random.default_rng(seed).uniform(-1.4, 1.4, 3)
    expected = Rotation.from_euler("ZYX", [yaw, -pitch, roll]).as_matrix()
    np.testing.assert_allclose(rotation(yaw, pitch, roll), expected, atol=1e-12)
    leveling_rotation = compute_leveling_rotation(up=expected[2])
    np.testing.assert_allclose(leveling_rotation, rotation(0, pitch, roll), atol=1e-9)
