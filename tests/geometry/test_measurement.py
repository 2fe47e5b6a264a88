import numpy as np
import pytest

from panodepth.errors import InputError, ParameterError
from panodepth.geometry.depth_panorama import DepthPanorama
from panodepth.geometry.measurement import (
    compute_scale_from_camera_height,
    compute_scale_from_length,
    estimate_camera_height,
    pick_point,
)

RGB = np.zeros((64, 128, 3), np.uint8)
ORIGIN = np.zeros(3)
FORWARD = np.array([2.0, 0, 0])


def test_scale_from_camera_height_is_ratio_to_estimate(make_box_room):
    panorama = DepthPanorama(RGB, *make_box_room(64))
    assert estimate_camera_height(panorama) == pytest.approx(1.5, rel=1e-3)
    assert compute_scale_from_camera_height(panorama, 3, "a.jpg") == pytest.approx(2, rel=1e-3)


def test_scale_from_camera_height_requires_ground():
    sky = DepthPanorama(RGB, np.full((64, 128), np.inf, np.float32))
    with pytest.raises(InputError, match=r"a\.jpg: shows no ground"):
        compute_scale_from_camera_height(sky, 1.6, "a.jpg")


def test_scale_from_length_is_ratio_to_distance():
    assert compute_scale_from_length(ORIGIN, np.array([3.0, 4.0, 0]), true_length=10) == 2


def test_scale_from_length_rejects_coincident_endpoints():
    with pytest.raises(InputError, match="coincide"):
        compute_scale_from_length(FORWARD, FORWARD, true_length=1)


@pytest.mark.parametrize("true_length", [0, -1, np.inf, np.nan])
def test_scale_from_length_rejects_invalid_length(true_length):
    with pytest.raises(ParameterError, match="true_length"):
        compute_scale_from_length(ORIGIN, FORWARD, true_length)


@pytest.mark.parametrize(
    ("points", "expected_index"),
    [
        pytest.param([(5, 0, 0), (2, 0.005, 0), (-1, 0, 0)], 1, id="first on the ray"),
        pytest.param([(2, 0.005, 0), (2.01, 0, 0)], 1, id="closest on one surface"),
        pytest.param([(2, 0.06, 0), (2, 0.04, 0)], 1, id="near the ray"),
        pytest.param([(2, 0.1, 0), (-1, 0, 0)], None, id="far from the ray"),
        pytest.param([], None, id="no points"),
    ],
)
def test_pick_point_selects_expected_point(points, expected_index):
    points = np.array(points, np.float32).reshape(-1, 3)
    actual = pick_point(points, ORIGIN, FORWARD)
    if expected_index is None:
        assert actual is None
    else:
        np.testing.assert_array_equal(actual, points[expected_index])
