"""The parts of leveling, on analytic input. `test_inputs.py` levels photos with the network."""

import numpy as np
import pytest

from panodepth.inference.leveling import Z_AXIS, UpHypothesis, is_ground_tilt_acceptable
from panodepth.inference.preprocessing import PanoramaInput
from panodepth.inference.vanishing_point import VanishingPointEstimator
from panodepth.runtime.backend import NetworkOutput
from panodepth.sphere.rays import compute_pixel_rays, rays_to_angles
from panodepth.sphere.rotation import rotation
from panodepth.sphere.window import FULL_SPHERE

HEIGHT = 256
ALL_VALID = np.ones((HEIGHT, 2 * HEIGHT), bool)
SEARCH_RADIUS = np.radians(15)


def render_vertical_stripes(camera_rotation):
    """Return a panorama whose edges are meridians, which meet at `camera_rotation[2]`."""
    _, longitudes = rays_to_angles(compute_pixel_rays(HEIGHT) @ camera_rotation.T)
    gray = 128 + 100 * np.tanh(4 * np.sin(8 * longitudes))
    return np.dstack([gray.astype(np.uint8)] * 3)


class ConstantBackend:
    """Returns the same output for every image."""

    def __init__(self, output):
        self.output = output
        self.height = len(output.log_depth)

    def run(self, rgb):
        return self.output


def make_hypothesis(output, up):
    height = len(output.log_depth)
    rgb = np.zeros((height, 2 * height, 3), np.uint8)
    panorama_input = PanoramaInput(rgb, None, window=FULL_SPHERE, network_height=height)
    return UpHypothesis(ConstantBackend(output), panorama_input, up)


@pytest.mark.parametrize(("pitch", "roll"), [(0, 0), (10, 0), (-6, 11)])
def test_vanishing_point_is_found_within_half_degree(pitch, roll):
    camera_rotation = rotation(0, *np.radians([pitch, roll]))
    rgb = render_vertical_stripes(camera_rotation)
    estimator = VanishingPointEstimator(rgb, FULL_SPHERE, ALL_VALID)
    up = estimator.find_vanishing_point(Z_AXIS, SEARCH_RADIUS)
    assert up @ camera_rotation[2] > np.cos(np.radians(0.5))
    assert estimator.is_peak(up)
    assert not estimator.is_peak(rotation(pitch=0.15)[2] @ camera_rotation)


@pytest.mark.parametrize("content", ["uniform", "noise", "masked"])
def test_image_without_valid_edges_has_no_peak(content):
    rgb = render_vertical_stripes(np.eye(3))
    valid_mask = ALL_VALID
    if content == "uniform":
        rgb[:] = 128
    elif content == "noise":
        rgb = np.random.default_rng(0).integers(256, size=rgb.shape, dtype=np.uint8)
    else:
        valid_mask = ~ALL_VALID
    estimator = VanishingPointEstimator(rgb, FULL_SPHERE, valid_mask)
    assert not estimator.is_peak(estimator.find_vanishing_point(Z_AXIS, SEARCH_RADIUS))


def test_hypothesis_reports_ground_normal_in_input_frame(make_box_room):
    depth, normals = make_box_room(64, camera_rotation=rotation(pitch=0.1))
    output = NetworkOutput(np.log(depth), normals)
    hypothesis = make_hypothesis(output, up=rotation(pitch=0.3)[2])
    assert hypothesis.ground_tilt == pytest.approx(0.1, abs=0.005)
    np.testing.assert_allclose(hypothesis.ground_normal, rotation(pitch=0.4)[2], atol=0.005)


def test_sky_fraction_below_horizon_is_zero_only_for_true_up():
    true_up = rotation(roll=0.4)[2]
    sky_logits = compute_pixel_rays(64) @ true_up
    hypothesis = make_hypothesis(NetworkOutput(np.zeros((64, 128)), sky=sky_logits), up=None)
    assert hypothesis.rotation is None
    assert hypothesis.compute_sky_fraction_below_horizon(true_up) == 0
    assert hypothesis.compute_sky_fraction_below_horizon(Z_AXIS) > 0.02


@pytest.mark.parametrize(
    ("degrees_before", "degrees_after", "expected"),
    [(4, 5, True), (20, 8, True), (9, 8, False), (28, 16, False)],
)
def test_rotation_must_leave_ground_level_or_reduce_tilt(degrees_before, degrees_after, expected):
    tilt_before, tilt_after = np.radians([degrees_before, degrees_after])
    assert is_ground_tilt_acceptable(tilt_after, lambda: tilt_before) == expected
