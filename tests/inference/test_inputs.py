"""Tilted, partial, stereo and masked inputs give the geometry of the original panorama."""

import numpy as np
import pytest
from PIL import Image

from panodepth import InputError
from panodepth.io.gpano import parse_gpano_tags
from panodepth.sphere.rays import compute_pixel_rays
from panodepth.sphere.resample import sample_bilinear, sample_nearest
from panodepth.sphere.rotation import rotation
from panodepth.sphere.window import FULL_SPHERE


@pytest.fixture(scope="module")
def reference_result(default_model, room_image):
    return default_model.predict(room_image)


def write_tagged_jpeg(path, rgb, **gpano_tags):
    xmp = "".join(f"<GPano:{name}>{value}</GPano:{name}>" for name, value in gpano_tags.items())
    Image.fromarray(rgb).save(path, quality=95, xmp=xmp.encode())
    return path


def compute_mean_log_error(depth, expected):
    return np.abs(np.log(depth / expected)).mean()


@pytest.mark.parametrize(
    ("pitch", "roll", "has_tags"),
    [(9, -8, False), (-18, 5, False), (17, -70, True), (0, 180, True)],
)
def test_tilted_image_is_leveled_and_maps_stay_aligned(
    default_model, room_image, reference_result, tmp_path, pitch, roll, has_tags
):
    camera_rotation = rotation(0, *np.radians([pitch, roll]))
    rays = compute_pixel_rays(512) @ camera_rotation.T
    rgb = sample_bilinear(room_image, rays).round().astype(np.uint8)
    tags = {"PosePitchDegrees": pitch, "PoseRollDegrees": roll} if has_tags else {}
    result = default_model.predict(write_tagged_jpeg(tmp_path / "a.jpg", rgb, **tags))
    assert result.up @ camera_rotation[2] > np.cos(np.radians(2))
    assert compute_mean_log_error(result.depth, sample_nearest(reference_result.depth, rays)) < 0.05
    level_normals = result.normals @ camera_rotation.T
    assert (level_normals * sample_nearest(reference_result.normals, rays)).sum(-1).mean() > 0.97
    assert result.camera_height == pytest.approx(reference_result.camera_height, rel=0.06)


@pytest.mark.parametrize(("pitch", "roll"), [(17, -70), (6, 0), (0, 90), (0, 180)])
def test_stale_pose_tags_are_ignored(default_model, room_image, tmp_path, pitch, roll):
    tags = {"PosePitchDegrees": pitch, "PoseRollDegrees": roll}
    path = write_tagged_jpeg(tmp_path / "a.jpg", room_image, **tags)
    assert default_model.predict(path).up is None


@pytest.mark.parametrize(("left", "width", "tolerance"), [(0, 1024, 0.12), (200, 700, 0.2)])
def test_partial_panorama_window_comes_from_tags_or_fov(
    default_model, room_image, reference_result, tmp_path, left, width, tolerance
):
    crop = np.s_[120:460, left : left + width]
    sizes = {
        "FullPanoWidth": 1024,
        "FullPanoHeight": 512,
        "CroppedAreaLeft": left,
        "CroppedAreaTop": 120,
        "CroppedAreaImageWidth": width,
        "CroppedAreaImageHeight": 340,
    }
    tags = {f"{name}Pixels": 4 * size for name, size in sizes.items()}  # as before a resize
    tagged_path = write_tagged_jpeg(tmp_path / "a.jpg", room_image[crop], **tags)
    tagged_result = default_model.predict(tagged_path)
    rays = tagged_result.window.rays(340, width)
    np.testing.assert_allclose(rays, compute_pixel_rays(512)[crop], atol=1e-5)
    fov_result = default_model.predict(room_image[crop], fov=360 * width / 1024, horizon=136 / 340)
    for result in tagged_result, fov_result:
        assert compute_mean_log_error(result.depth, reference_result.depth[crop]) < tolerance

    stale_path = write_tagged_jpeg(tmp_path / "b.jpg", room_image[120:300], **tags)
    for source in room_image[crop], stale_path:
        with pytest.raises(InputError, match="field of view with fov"):
            default_model.predict(source)


@pytest.mark.parametrize("width", ["0", "-5", "1e999", "1.2.3", "."])
def test_invalid_crop_tags_are_ignored(width):
    xmp = f'GPano:FullPanoWidthPixels="{width}" GPano:CroppedAreaImageWidthPixels="9"'
    assert parse_gpano_tags(xmp).window is None


@pytest.mark.parametrize("row_stride", [1, 2])
def test_stereo_is_detected(default_model, room_image, reference_result, row_stride):
    rgb = np.vstack([room_image, np.roll(room_image, 4, axis=1)])
    result = default_model.predict(rgb[::row_stride])
    assert (result.eyes, result.window) == (2, FULL_SPHERE)
    for eye_depth in np.split(result.depth, 2):
        assert compute_mean_log_error(eye_depth, reference_result.depth[::row_stride]) < 0.07
    points, _, _ = result.scan().cloud()
    assert len(points) <= result.depth.size // 2


@pytest.mark.parametrize("method", ["array", "file", "nadir", "alpha"])
def test_masked_nadir_is_excluded(default_model, room_image, reference_result, tmp_path, method):
    valid_mask = compute_pixel_rays(512)[..., 2] > -np.cos(np.radians(30))
    image = np.where(valid_mask[..., None], room_image, 255 - room_image)
    options = {}
    if method == "array":
        options["mask"] = valid_mask
    elif method == "file":
        options["mask"] = tmp_path / "mask.png"
        Image.fromarray(valid_mask).resize((2048, 1024)).save(options["mask"])
    elif method == "nadir":
        options["nadir"] = 30
    else:
        image = Image.fromarray(np.dstack([image, valid_mask * np.uint8(255)]))
    result = default_model.predict(image, **options)
    np.testing.assert_array_equal(np.isfinite(result.depth), valid_mask)
    expected = reference_result.depth[valid_mask]
    assert compute_mean_log_error(result.depth[valid_mask], expected) < 0.08
    assert np.isfinite(result.scan().cloud()).all()


def test_level_false_leaves_tilted_image_unrotated(default_model, room_image):
    rays = compute_pixel_rays(256) @ rotation(0, *np.radians([9, -8])).T
    rgb = sample_bilinear(room_image, rays).round().astype(np.uint8)
    assert default_model.predict(rgb, level=False).up is None
