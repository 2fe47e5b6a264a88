"""The rejection of bad options, images and masks. None of these tests runs the network."""

import numpy as np
import pytest

from panodepth import InputError, Options
from panodepth.errors import ParameterError
from panodepth.inference.projection import detect_projection
from panodepth.io.image import read_image
from panodepth.sphere.rays import angles_to_rays, compute_pixel_rays, normalize_vectors
from panodepth.sphere.resample import sample_bilinear
from panodepth.sphere.rotation import rotation
from panodepth.sphere.window import FULL_SPHERE


def sample_image(panorama, rays):
    return sample_bilinear(panorama, rays).round().astype(np.uint8)


def assert_accepted_as_mono_sphere(rgb, **options):
    assert detect_projection(read_image(rgb), Options(**options)) == (1, FULL_SPHERE)


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        *(("camera_height", height) for height in (0, -1, float("nan"), float("inf"))),
        ("fov", 20),
        ("fov", (360, 400)),
        ("fov", ()),
        ("fov", (360, 180, 90)),
        ("horizon", 4),
        ("nadir", 90),
    ],
)
def test_out_of_range_option_is_rejected(default_model, room_image, parameter, value):
    with pytest.raises(ParameterError, match=f"{parameter} is .*; expected") as raised:
        default_model.predict(room_image, **{parameter: value})
    assert raised.value.parameter == parameter


def test_stereo_error_gives_eye_size():
    image = read_image(np.zeros((40, 120, 3), np.uint8))
    with pytest.raises(InputError, match="each eye, at 120x20, is not a full panorama"):
        detect_projection(image, Options(stereo=True))


def test_horizon_requires_fov():
    with pytest.raises(InputError, match="also give fov"):
        Options(horizon=0.4)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((16, 48), {}, "twice as wide.* with fov$"),
        ((64, 64), {}, "two eyes, add stereo=True"),
        ((4, 8), {}, "8x4 is too small; expected at least 32x16"),
        ((33, 64), {"stereo": True}, "even height"),
        ((32, 64), {"fov": 360, "horizon": 0.8}, "past a pole.* -36° to 144°"),
    ],
)
def test_unusable_shape_is_rejected(default_model, shape, options, message):
    with pytest.raises(InputError, match=message):
        default_model.predict(np.zeros((*shape, 3), np.uint8), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": compute_pixel_rays(32)[..., 2] < -0.9}, "inverted"),
        ({"mask": np.ones((9, 9))}, "9x9; expected the aspect ratio"),
        ({"fov": (360, 40), "horizon": -1, "nadir": 60}, "transparent or masked"),
    ],
)
def test_unusable_mask_is_rejected(default_model, room_image, options, message):
    with pytest.raises(InputError, match=message):
        default_model.predict(room_image, **options)


@pytest.mark.parametrize("yaw_degrees", range(0, 360, 72))
def test_perspective_image_is_rejected_unless_forced(default_model, room_image, yaw_degrees):
    z, y = np.mgrid[0.4:-0.4:256j, 0.8:-0.8:512j]
    camera_rays = normalize_vectors(np.dstack([np.ones_like(y), y, z]))
    rgb = sample_image(room_image, camera_rays @ rotation(np.radians(yaw_degrees)).T)
    with pytest.raises(InputError, match=r"perspective image.*force=True"):
        default_model.predict(rgb)
    assert_accepted_as_mono_sphere(rgb, force=True)


def test_dual_fisheye_is_rejected(default_model, room_image):
    y, x = np.mgrid[-1:1:256j, -1:1:256j]
    radii = np.hypot(x, y)
    lens_rays = angles_to_rays(np.pi / 2 - 1.65 * radii, np.arctan2(y, x))
    halves = []
    for pitch in np.pi / 2, -np.pi / 2:
        half = sample_image(room_image, lens_rays @ rotation(pitch=pitch).T)
        half[radii >= 1] = 0
        halves.append(half)
    with pytest.raises(InputError, match="stitch it first"):
        default_model.predict(np.hstack(halves))


@pytest.mark.parametrize("seed", range(4))
def test_rotated_panorama_with_nadir_patch_is_accepted(room_image, seed):
    rng = np.random.default_rng(seed)
    rgb = sample_image(room_image, compute_pixel_rays(128) @ rotation(*rng.uniform(-3, 3, 3)))
    rgb[-15:] = rng.integers(256, size=(15, 256, 1)) if seed % 2 else 0
    assert_accepted_as_mono_sphere(rgb)
