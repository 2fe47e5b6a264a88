import numpy as np
import pytest

from panodepth import InputError, Result
from panodepth.geometry.depth_panorama import DepthPanorama
from panodepth.geometry.point_map import PointMap
from panodepth.geometry.triangulation import triangulate_point_map
from panodepth.sphere.pose import Pose
from panodepth.sphere.rays import compute_pixel_rays
from panodepth.sphere.rotation import rotation

BOX_BOUNDS = np.array([(-2, -3, -1.5), (4, 1, 1.2)])  # the default of `make_box_room`


def make_panorama(depth, normals, **fields):
    return DepthPanorama(np.zeros((*depth.shape, 3), np.uint8), depth, normals, **fields)


def compute_bounds(points):
    return np.array([points.min(axis=0), points.max(axis=0)])


@pytest.fixture
def two_spheres():
    """A point map with sky, surfaces at 2 m and 4 m, and a column of flying pixels at 3 m."""
    depth = np.full((256, 512), 2, np.float32)
    depth[:, 100] = 3
    depth[:, 101:200] = 4
    depth[:50] = np.inf
    return PointMap.from_panorama(make_panorama(depth, -compute_pixel_rays(256)), max_height=256)


def test_cloud_excludes_sky_and_flying_pixels(two_spheres):
    distances = np.linalg.norm(two_spheres.cloud().points, axis=1)
    assert set(distances.round(3)) == {2, 4}


def test_mesh_faces_span_no_depth_discontinuity(two_spheres):
    mesh = triangulate_point_map(two_spheres)
    corner_distances = np.linalg.norm(mesh.points[mesh.faces], axis=2)
    assert np.ptp(corner_distances, axis=1).max() < 1e-3


def test_leveling_preserves_outdoor_slope():
    slope_normal = rotation(pitch=0.2)[:, 2]
    rays = compute_pixel_rays(128)
    cosine = rays @ slope_normal
    depth = np.where(cosine < 0, -1.5 / cosine, np.inf).astype(np.float32)
    panorama = make_panorama(depth, np.broadcast_to(slope_normal, rays.shape))
    points = PointMap.from_panorama(panorama, max_height=128).level_to_floor().cloud().points
    np.testing.assert_allclose(points @ slope_normal, -1.5, atol=1e-3)


def test_leveling_is_recorded_in_pose(make_box_room):
    camera_rotation = rotation(pitch=0.3, roll=-0.2)
    depth, normals = make_box_room(64, camera_rotation=camera_rotation)
    inexact_pose = Pose(rotation(pitch=0.27, roll=-0.18))
    panorama = make_panorama(depth, normals, pose=inexact_pose)

    point_map = PointMap.from_panorama(panorama, max_height=64).level_to_floor()

    np.testing.assert_allclose(point_map.pose.rotation[2], camera_rotation[2], atol=1e-3)
    image_points = (compute_pixel_rays(64) * depth[..., None])[point_map.surface_mask]
    expected = point_map.pose.transform_points(image_points)
    np.testing.assert_allclose(point_map.cloud().points, expected, atol=1e-5)


def test_pose_places_cloud_and_mesh_in_world_frame(make_box_room):
    pose = Pose(rotation(yaw=1.0, pitch=0.2), position=np.array([10.0, 20.0, 1.5]))
    depth, normals = make_box_room(64, camera_rotation=pose.rotation)
    point_map = PointMap.from_panorama(make_panorama(depth, normals, pose=pose), max_height=64)
    for points in point_map.cloud().points, triangulate_point_map(point_map).points:
        np.testing.assert_allclose(compute_bounds(points), BOX_BOUNDS + pose.position, atol=1e-4)


def test_missing_normals_are_computed_from_depth(make_box_room):
    depth, expected = make_box_room(64)
    actual = PointMap.from_panorama(make_panorama(depth, None), max_height=64).normals
    cosine = (actual * expected).sum(axis=-1)
    assert np.mean(cosine > 0.999) > 0.9


def test_result_splits_stereo_into_panoramas():
    depth = np.repeat(np.float32([1, 2]), 4 * 8).reshape(8, 8)
    result = Result(np.zeros((8, 8, 3), np.uint8), depth, None, depth / 4, eyes=2)
    for eye_index, expected_depth in (0, 1), (1, 2):
        panorama = result.to_panorama(eye_index)
        assert panorama.rgb.shape == (4, 8, 3)
        np.testing.assert_array_equal(panorama.depth, np.full((4, 8), expected_depth))
        np.testing.assert_array_equal(panorama.confidence, np.full((4, 8), expected_depth / 4))
    with pytest.raises(InputError, match="eye_index is 2; expected 0 to 1"):
        result.to_panorama(2)
