import cv2
import numpy as np

from panodepth.sphere.rays import compute_pixel_rays, normalize_vectors
from panodepth.sphere.resample import pad_equirectangular, sample_bilinear, sample_nearest
from panodepth.sphere.rotation import rotation
from panodepth.sphere.warp import EquirectangularWarp
from panodepth.sphere.window import Window


def test_sampling_reproduces_smooth_field_at_seam_and_poles():
    pole_and_seam_rays = [(0, 0, 1), (0, 0, -1), (-1, 1e-6, 0), (-1, -1e-6, 0)]
    random_rays = np.random.default_rng(0).normal(size=(2000, 3))
    rays = normalize_vectors(np.vstack([pole_and_seam_rays, random_rays]))
    field = compute_pixel_rays(64)
    np.testing.assert_allclose(sample_bilinear(field, rays), rays, atol=1e-3)
    np.testing.assert_allclose(sample_nearest(field, rays), rays, atol=np.pi / 64)


def test_padding_is_continuous_on_sphere():
    padded = pad_equirectangular(compute_pixel_rays(32), margin=3)
    pixel_angle = np.pi / 32
    for axis in 0, 1:
        assert np.linalg.norm(np.diff(padded, axis=axis), axis=-1).max() < 1.01 * pixel_angle
    steps_across_pole = np.linalg.norm(padded[2] - padded[3], axis=-1)
    assert steps_across_pole.min() > 0.99 * pixel_angle


def test_warp_matches_numpy_samplers():
    image = np.random.default_rng(0).random((16, 32, 3), np.float32)
    rays = compute_pixel_rays(64) @ rotation(0.3, 0.8, -0.5)
    warp = EquirectangularWarp(rays, image.shape)
    # OpenCV may round coordinates to 1/32 of a pixel.
    np.testing.assert_allclose(warp(image), sample_bilinear(image, rays), atol=1 / 32)
    np.testing.assert_array_equal(warp(image, cv2.INTER_NEAREST), sample_nearest(image, rays))
    assert warp.inside_mask.all()


def test_warp_inside_mask_marks_window():
    window = Window(left=0, right=np.pi / 2, top=np.pi / 4, bottom=0)
    expected = np.zeros((8, 16), bool)
    expected[2:4, 8:12] = True
    warp = EquirectangularWarp(compute_pixel_rays(8), (10, 20), window)
    np.testing.assert_array_equal(warp.inside_mask, expected)
