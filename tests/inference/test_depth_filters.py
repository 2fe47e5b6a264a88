import cv2
import numpy as np

from panodepth.inference.depth_filters import sharpen_depth_edges, smooth_pole_rows
from panodepth.sphere.rays import compute_pixel_rays
from panodepth.sphere.rotation import rotation

SHAPE = (256, 512)
NO_SKY = np.zeros(SHAPE, bool)


def test_sharpening_restores_blurred_step():
    step = np.zeros(SHAPE, np.float32)
    step[:, 20:40] = 0.5
    blurred = cv2.GaussianBlur(step, (5, 5), sigmaX=1.0)
    sharpened = sharpen_depth_edges(blurred, incidence_cosines=np.ones_like(step))
    np.testing.assert_allclose(sharpened, step, atol=0.04)


def test_sharpening_preserves_floor_at_grazing_angle(make_box_room):
    depth, normals = make_box_room(256, low=(-20, -20, -1.5), high=(20, 20, 9))
    log_depth = np.log(depth)
    incidence_cosines = -(normals * compute_pixel_rays(256)).sum(-1)
    assert np.abs(sharpen_depth_edges(log_depth, incidence_cosines) - log_depth).max() < 0.02


def test_pole_smoothing_removes_outliers_and_preserves_slope(make_box_room):
    expected, _ = make_box_room(256, camera_rotation=rotation(0, 0.2, 0.1))
    values = expected.copy()
    values[[0, -1], 7] += 1
    smooth_pole_rows(values, NO_SKY)
    np.testing.assert_allclose(values, expected, atol=0.01)


def test_pole_smoothing_removes_slow_variation(make_box_room):
    depth, _ = make_box_room(256, camera_rotation=rotation(0, 0.2, 0.1))
    cos_longitudes = compute_pixel_rays(256)[128, :, 0]
    values = depth + 0.2 * cos_longitudes
    smooth_pole_rows(values, NO_SKY)
    assert np.ptp(values[0]) < 1e-5
    assert np.ptp(values[3]) < 0.25 * np.ptp(values[30])


def test_pole_smoothing_replaces_offset_border_rows():
    log_depth = np.zeros(SHAPE, np.float32)
    log_depth[[0, -1]] = 0.4
    smooth_pole_rows(log_depth, NO_SKY)
    np.testing.assert_allclose(log_depth, 0, atol=1e-6)


def test_pole_smoothing_preserves_edge_through_pole():
    expected = np.zeros(SHAPE, np.float32)
    expected[:, 256:] = 1.5
    log_depth = expected.copy()
    smooth_pole_rows(log_depth, NO_SKY)
    np.testing.assert_array_equal(log_depth, expected)
