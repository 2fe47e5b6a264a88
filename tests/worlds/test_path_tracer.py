import numpy as np
import pytest

from panodepth.sphere.rays import compute_pixel_rays
from panodepth.sphere.resample import sample_nearest
from panodepth.sphere.rotation import rotation
from panodepth.worlds.assets.ground_projection import GroundProjection, extract_clear_ground
from panodepth.worlds.assets.library import AssetLibrary
from panodepth.worlds.assets.meshes import NO_TEXTURE, MeshAsset
from panodepth.worlds.assets.skies import extract_sky
from panodepth.worlds.assets.textures import GAMMA_TO_LINEAR
from panodepth.worlds.materials import MIRROR, PANE
from panodepth.worlds.renderer.light_sources import (
    Lighting,
    equirectangular_to_octahedral,
    lamps_to_records,
)
from panodepth.worlds.renderer.path_tracer import CameraPose, trace_panorama
from panodepth.worlds.sampling import SceneSampler
from panodepth.worlds.scene.builder import Lamp, Material, Scene
from panodepth.worlds.scene.indoor.placement import PropPlacer
from panodepth.worlds.scene.indoor.rooms import HALF_WALL_THICKNESS, Room
from panodepth.worlds.scene.indoor.wall_decorations import PANEL_THICKNESS, add_large_mirror
from panodepth.worlds.scene.primitives import SHAPES
from panodepth.worlds.stage import DynamicScene

GRAY = Material(0.5, 0.5, 0.5)
ZERO = (0.0, 0.0, 0.0)
ROOM_BOUNDS = (-2, 4), (-3, 1), (-1.5, 1.2)  # those of `make_box_room`
ORIGIN_POSE = CameraPose(ZERO, np.eye(3))


def trace_scene(library, scene, *, pose=ORIGIN_POSE, sky=0.0, sunlight=0.0, height=32, **options):
    """`sky` is a radiance or a (64, 128, 3) panorama. There is no ambient light and no fog."""
    lighting = Lighting(
        lamps=lamps_to_records(scene.lamps),
        sun_direction=(0.6, 0.0, 0.8),
        sun_color=(sunlight,) * 3,
        ambient_color=ZERO,
        emission_color=ZERO,
        fog_color=ZERO,
        fog_density=0.0,
        sky_map=equirectangular_to_octahedral(np.broadcast_to(sky, (64, 128, 3))),
    )
    compiled_scene = library.compiler.compile_scene(scene)
    return trace_panorama(compiled_scene, lighting, pose, height=height, seed=0, **options)


def build_ground_scene():
    """Return a gray plane 2 m below the origin."""
    scene = Scene()
    scene.create_frame().add_box((-500, 500), (-500, 500), (-3, -2), GRAY)
    return scene


@pytest.mark.parametrize("camera_rotation", [np.eye(3), rotation(1.0, 0.3, -0.2)])
def test_box_room_has_exact_depth_and_normals(library, make_box_room, camera_rotation):
    scene = Scene()
    scene.create_frame().add_box(*ROOM_BOUNDS, GRAY)
    panorama = trace_scene(library, scene, pose=CameraPose(ZERO, camera_rotation))
    expected_depth, expected_normals = make_box_room(32, camera_rotation=camera_rotation)
    np.testing.assert_allclose(panorama.depth, expected_depth, rtol=1e-4)
    np.testing.assert_allclose(panorama.normals, expected_normals, atol=1e-4)


def test_rotated_and_scaled_mesh_has_exact_depth_and_normals(make_box_room):
    minimum, maximum = np.array(ROOM_BOUNDS).T / 2
    mesh = MeshAsset(
        name="box",
        credit="",
        vertices=(minimum + SHAPES["box"] * (maximum - minimum)).reshape(-1, 3),
        faces=np.arange(36).reshape(-1, 3),
        uv=np.zeros((12, 3, 2), np.float32),
        part_indices=np.zeros(12, np.int32),
        parts=np.array([[1.0, 1.0, 1.0, NO_TEXTURE]]),
        textures=np.empty(0),
    )
    scene = Scene()
    scene.create_frame(yaw=0.7).add_mesh(mesh, scale=2)
    panorama = trace_scene(AssetLibrary([mesh]), scene)
    expected_depth, expected_normals = make_box_room(32, camera_rotation=rotation(-0.7))
    np.testing.assert_allclose(panorama.depth, expected_depth, rtol=1e-4)
    np.testing.assert_allclose(panorama.normals, expected_normals, atol=1e-4)


def test_eye_offset_moves_ray_origins_left_of_each_column(library):
    scene = Scene()
    scene.create_frame().add_box((-50, 50), (-50, 1), (-50, 50), GRAY)
    wall_pixels = np.s_[12:20, 8:24]  # of the wall at y = 1
    rays = compute_pixel_rays(32)[wall_pixels]
    origin_y = 0.1 * rays[..., 0] / np.hypot(rays[..., 0], rays[..., 1])
    depth = trace_scene(library, scene, eye_offset=0.1).depth[wall_pixels]
    np.testing.assert_allclose(depth, (1 - origin_y) / rays[..., 1], rtol=1e-4)


def test_ground_under_sun_and_sky_has_analytic_radiance(library):
    panorama = trace_scene(library, build_ground_scene(), sky=1.0, sunlight=2.0)
    assert np.isinf(panorama.depth[:16]).all()
    assert np.isnan(panorama.normals[:16]).all()
    expected_depth = -2 / compute_pixel_rays(32)[16:, :, 2]
    np.testing.assert_allclose(panorama.depth[16:], expected_depth, rtol=1e-4)
    np.testing.assert_allclose(panorama.radiance[18:], 0.5 * (1 + 2 * 0.8), rtol=0.01)


def test_sky_radiance_matches_its_panorama(library):
    sky = compute_pixel_rays(64) + 1
    expected = sample_nearest(sky, compute_pixel_rays(32))
    np.testing.assert_allclose(trace_scene(library, Scene(), sky=sky).radiance, expected, atol=0.12)


def test_glass_has_own_depth_and_transmits_light(library):
    scene = Scene()
    scene.create_frame().add_box((2, 2.01), (-9, 9), (-9, 9), PANE._replace(specular=0))
    panorama = trace_scene(library, scene, sky=1.0)
    assert panorama.depth[16, 32] == pytest.approx(2, rel=0.01)
    assert panorama.radiance[16, 32, 0] == pytest.approx(PANE.transmittance)


@pytest.mark.parametrize("seed", range(3))
def test_large_mirror_reflects_but_keeps_depth_of_its_surface(library, seed):
    scene = DynamicScene()
    sampler = SceneSampler(np.random.default_rng(seed), library)
    room = Room(x=(-1.5, 1.5), y=(-1.5, 1.5), height=2.5)
    add_large_mirror(PropPlacer(sampler, scene, room))
    # Without the room's walls, the mirror reflects the sky.
    panorama = trace_scene(library, scene, sky=1.0, pose=CameraPose((0.0, 0.0, 1.5), np.eye(3)))
    points = compute_pixel_rays(32) * panorama.depth[..., None]
    wall_distances = np.abs(points[..., :2]).max(-1)
    is_mirror = np.isclose(wall_distances, 1.5 - HALF_WALL_THICKNESS - PANEL_THICKNESS, atol=1e-4)
    assert is_mirror.sum() > 5
    assert np.median(panorama.radiance[is_mirror]) == pytest.approx(MIRROR.specular, abs=0.05)
    assert wall_distances[np.isfinite(panorama.depth)].max() <= 1.5 + 1e-4


def test_lamp_illuminates_ground_unless_occluded(library):
    scene = build_ground_scene()
    lamp = Lamp(
        center=(0, 0, 8),
        half_extent=ZERO,
        color=(100, 100, 100),
        direction=ZERO,
        bounds=(-50, 50, -50, 50),
    )
    scene.lamps.append(lamp)
    # The denoiser spans 14 rows. At this height, the irradiance is uniform within that radius.
    nadir_radiance = trace_scene(library, scene, height=128).radiance[-1]
    assert nadir_radiance.mean() == pytest.approx(0.5, rel=0.02)
    scene.create_frame().add_box((-5, 5), (-5, 5), (6, 7), Material(*ZERO))
    assert trace_scene(library, scene, height=128).radiance[-1].max() == 0


def test_extract_sky_excludes_obstacles():
    blue = (120, 160, 230)
    panorama = np.full((256, 512, 3), blue, np.uint8)
    panorama[90:, 100:130] = 20
    assert (extract_sky(panorama) == blue).all()
    panorama[20:, 100:130] = 20
    assert extract_sky(panorama) is None


def test_ground_projection_reproduces_image_from_source_height(library):
    image = np.random.default_rng(0).integers(60, 200, (16, 64, 3), np.uint8)
    projection = GroundProjection(
        image, source_camera_height=2.0, yaw=np.pi * 63 / 64, tint_strength=0.0
    )
    scene = build_ground_scene()
    original = trace_scene(library, scene, sunlight=1.0)
    projected = trace_scene(library, scene, sunlight=1.0, ground_projection=projection)
    ratios = projected.radiance / original.radiance.clip(1e-9)
    gains = ratios[17:] / GAMMA_TO_LINEAR[image[1:]]
    np.testing.assert_allclose(gains, gains.mean(), rtol=0.01)
    np.testing.assert_array_equal(projected.depth, original.depth)


def test_ground_projection_has_metric_scale_and_excludes_other_materials(library):
    image = np.full((16, 64, 3), 200, np.uint8)
    image[8:] = 50  # within 45° of the nadir, which is a radius of 1 m
    projection = GroundProjection(image, source_camera_height=1.0, yaw=0.0, tint_strength=1.0)
    scene = build_ground_scene()
    scene.create_frame().add_box((3, 5), (-1, 1), (-2, -1), Material(0.2, 0.3, 0.4))
    original = trace_scene(library, scene, sunlight=1.0)
    projected = trace_scene(library, scene, sunlight=1.0, ground_projection=projection)
    is_darker = projected.radiance[16:, 0, 0] < original.radiance[16:, 0, 0]
    assert is_darker.sum() == round(np.arctan(1 / 2) / np.pi * 32)
    box_pixel = (18, 32)
    np.testing.assert_array_equal(projected.radiance[box_pixel], original.radiance[box_pixel])
    assert projected.radiance[box_pixel].min() > 0


def test_extract_clear_ground_excludes_obstacles():
    panorama = np.full((128, 256, 3), 120, np.uint8)
    panorama[:66] = 250
    panorama[60:110, 20:50] = 10  # an obstacle on one side
    ground = extract_clear_ground(panorama)
    assert ground.shape == (62, 256, 3)
    assert (ground == 120).all()
    panorama[60:110, 148:178] = 10  # and one on the opposite side
    assert extract_clear_ground(panorama) is None
