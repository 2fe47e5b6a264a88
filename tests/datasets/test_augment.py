from dataclasses import replace

import numpy as np
import pytest

from panodepth.datasets.augment import (
    AUGMENTATIONS,
    apply_yaw_mapping,
    compute_yaw_mapping,
    rotate_sample,
)
from panodepth.datasets.sample import Sample
from panodepth.sphere.rays import compute_pixel_rays
from panodepth.sphere.rotation import rotation

TILT = rotation(pitch=0.2, roll=0.1)


@pytest.fixture
def sample(make_box_room):
    depth, normals = make_box_room(32, camera_rotation=TILT)
    rgb = (normals * 100 + 128).astype(np.uint8)
    return Sample(rgb, depth, normals, up=TILT[2].astype(np.float32))


@pytest.mark.parametrize("is_flipped", [False, True])
def test_yaw_mapping_equals_rotated_camera(sample, make_box_room, is_flipped):
    actual = apply_yaw_mapping(sample, compute_yaw_mapping(64, 5, is_flipped))
    mirror = np.diag([1, -1 if is_flipped else 1, 1])
    camera_to_world = TILT @ mirror @ rotation(yaw=2 * np.pi * 5 / 64)
    depth, normals = make_box_room(32, camera_rotation=camera_to_world)
    np.testing.assert_allclose(actual.depth, depth, rtol=1e-4)
    np.testing.assert_allclose(actual.normals, normals, atol=1e-5)
    np.testing.assert_allclose(actual.up, camera_to_world[2], atol=1e-5)


def test_rotation_shifts_image_and_maps_by_their_own_widths(sample):
    large_rgb = sample.rgb.repeat(2, axis=0).repeat(2, axis=1)
    actual = rotate_sample(replace(sample, rgb=large_rgb), degrees=90)
    np.testing.assert_array_equal(actual.rgb, np.roll(large_rgb, 32, axis=1))
    np.testing.assert_array_equal(actual.depth, np.roll(sample.depth, 16, axis=1))


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_augmented_sample_is_same_room(sample, name):
    results = [AUGMENTATIONS[name](sample, np.random.default_rng(seed)) for seed in range(10)]
    for result in results:
        assert result.rgb.shape == sample.rgb.shape and result.rgb.dtype == np.uint8
        wall_distances = -result.depth * (result.normals * compute_pixel_rays(32)).sum(-1)
        expected = [1, 1.2, 1.5, 2, 3, 4]
        np.testing.assert_allclose(np.unique(wall_distances.round(2)), expected, atol=1e-5)
    assert any((result.rgb != sample.rgb).any() for result in results)
