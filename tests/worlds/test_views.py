from dataclasses import replace

import numpy as np
import pytest

from panodepth.sphere.rays import compute_pixel_rays, normalize_vectors, rays_to_pixels
from panodepth.worlds import RenderConfig
from panodepth.worlds.places import INDOOR_SCENE_TYPES, SCENE_TYPES
from panodepth.worlds.sampling import SceneSampler
from panodepth.worlds.scene.builder import triangulate_shapes
from panodepth.worlds.scene.outdoor.terrain import add_terrain
from panodepth.worlds.scene.props import sample_prop
from panodepth.worlds.stage import Actor, DynamicScene
from panodepth.worlds.views import render_scene

STREET_CONFIG = RenderConfig(
    seed=5, height=48, scene_type="downtown", motion="fixed", frame_count=5
)


def render_views(library, config, **changes):
    return list(render_scene(library, replace(config, **changes), scene_index=0))


def compute_image_difference(view, other_view):
    return np.abs(view.sample.rgb.astype(int) - other_view.sample.rgb).mean()


@pytest.fixture
def compiled_scenes(library, monkeypatch):
    """A list that receives every scene that `library` compiles."""
    scenes = []
    compile_scene = library.compiler.compile_scene

    def compile_and_record(scene):
        scenes.append(compile_scene(scene))
        return scenes[-1]

    monkeypatch.setattr(library.compiler, "compile_scene", compile_and_record)
    return scenes


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("scene_type", SCENE_TYPES)
def test_scene_type_has_consistent_depth_and_normals(library, scene_type, seed):
    rays = compute_pixel_rays(64)
    for view in render_views(library, RenderConfig(seed=seed, height=64, scene_type=scene_type)):
        depth = view.sample.depth
        normals = view.sample.normals
        surface_mask = np.isfinite(depth)
        assert view.sample.rgb.std() > 3
        assert depth.min() > 0.02
        assert surface_mask[-8:].all()
        if scene_type in INDOOR_SCENE_TYPES:
            assert surface_mask.mean() > 0.99
        else:
            assert not surface_mask.all()

        np.testing.assert_array_equal(np.isnan(normals).all(-1), ~surface_mask)
        np.testing.assert_allclose(np.linalg.norm(normals[surface_mask], axis=-1), 1, atol=1e-4)
        assert (normals * rays).sum(-1)[surface_mask].max() <= 1e-5  # They face the camera.

        points = rays * np.where(surface_mask, depth, np.nan)[..., None]
        tangents = normalize_vectors(np.diff(points, axis=1))
        has_equal_normals = (normals[:, 1:] * normals[:, :-1]).sum(-1) > 0.99999
        cosines = np.abs((tangents * normals[:, 1:]).sum(-1))
        assert np.quantile(cosines[has_equal_normals], 0.8) < 0.01


@pytest.mark.parametrize("scene_type", ["old_town", "park"])
def test_sky_pixels_are_exactly_rays_that_miss(library, compiled_scenes, scene_type):
    config = RenderConfig(seed=2, height=48, scene_type=scene_type, frame_count=1)
    (view,) = render_views(library, config)
    pose = view.metadata.pose
    rays = (compute_pixel_rays(48) @ pose.rotation.T).astype(np.float32).reshape(-1, 3)
    distances = compiled_scenes[-1].compute_ray_distances(pose.position, rays)
    np.testing.assert_array_equal(np.isinf(view.sample.depth).ravel(), np.isinf(distances))


def test_static_scene_is_compiled_once(library, compiled_scenes):
    render_views(library, STREET_CONFIG, variant="static", height=16)
    assert len(compiled_scenes) == 1


def test_variants_add_traffic_and_then_varying_light(library):
    static = render_views(library, STREET_CONFIG, variant="static")
    traffic = render_views(library, STREET_CONFIG, variant="traffic")
    dynamic = render_views(library, STREET_CONFIG, variant="dynamic")
    np.testing.assert_array_equal(static[0].sample.depth, static[4].sample.depth)
    assert (traffic[0].sample.depth <= static[0].sample.depth).all()
    assert (traffic[0].sample.depth != traffic[4].sample.depth).any()
    np.testing.assert_array_equal(dynamic[4].sample.depth, traffic[4].sample.depth)
    assert [round(view.metadata.hour) for view in dynamic] == [6, 9, 13, 17, 21]
    sampling_noise = compute_image_difference(static[2], static[4])
    assert compute_image_difference(dynamic[2], dynamic[4]) > 3 * sampling_noise


@pytest.mark.parametrize("scene_type", ["home", "suburb", "desert"])
def test_path_poses_reproject_points_between_frames(library, scene_type):
    config = RenderConfig(
        seed=1, height=64, scene_type=scene_type, variant="static", motion="path", frame_count=8
    )
    views = render_views(library, config)
    positions = np.array([view.metadata.pose.position for view in views])
    step_lengths = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    assert 0.05 < step_lengths.mean() <= step_lengths.max() < 0.45

    first, *_, last = views
    first_points = (compute_pixel_rays(64) * first.sample.depth[..., None])[40:].reshape(-1, 3)
    world_points = first_points @ first.metadata.pose.rotation.T + positions[0]
    last_points = (world_points - positions[-1]) @ last.metadata.pose.rotation
    rows, columns = np.rint(rays_to_pixels(last_points, 64, 128)).astype(int)
    rendered_depth = last.sample.depth[rows.clip(0, 63), columns % 128]
    relative_errors = np.abs(rendered_depth / np.linalg.norm(last_points, axis=1) - 1)
    assert np.median(relative_errors) < 0.03


def test_real_camera_degrades_image_and_preserves_geometry(library):
    (clean,) = render_views(library, STREET_CONFIG, frame_count=1, variant="static")
    (real,) = render_views(library, STREET_CONFIG, frame_count=1, variant="static", camera="real")
    assert real.sample.rgb.dtype == np.uint8
    assert 1 < compute_image_difference(clean, real) < 40
    away_from_poles = np.s_[8:-12]
    clean_pixels = clean.sample.rgb[away_from_poles].ravel()
    real_pixels = real.sample.rgb[away_from_poles].ravel()
    assert np.corrcoef(clean_pixels, real_pixels)[0, 1] > 0.8
    np.testing.assert_array_equal(real.sample.depth, clean.sample.depth)
    np.testing.assert_array_equal(real.sample.normals, clean.sample.normals)


def test_snapshot_moves_actors_and_excludes_those_near_camera(sampler):
    scene = DynamicScene()
    car = sample_prop(sampler, "car")
    scene.actors.append(Actor(car, scene.create_frame(), speed=5, path_length=100))

    def triangulate_snapshot(seconds):
        triangles, _ = triangulate_shapes(
            scene.create_snapshot(seconds, camera_position=(0, 20, 1))
        )
        return triangles

    displacements = triangulate_snapshot(seconds=2) - triangulate_snapshot(seconds=0)
    assert len(displacements) > 0
    expected = np.broadcast_to((0, 10, 0), displacements.shape)
    np.testing.assert_allclose(displacements, expected, atol=1e-4)
    assert len(triangulate_snapshot(seconds=4)) == 0


@pytest.mark.parametrize("seed", range(3))
def test_terrain_height_matches_its_triangles(library, seed):
    scene = DynamicScene()
    rng = np.random.default_rng(seed)
    sampler = SceneSampler(rng, library)
    terrain = add_terrain(sampler, scene, relief=1.5, lake_probability=0, cliff_height=20)
    compiled_scene = library.compiler.compile_scene(scene)
    for x, y in rng.uniform(-200, 200, (30, 2)):
        (distance,) = compiled_scene.compute_ray_distances((x, y, 1000.0), np.array([(0, 0, -1)]))
        assert terrain.get_height(x, y) == pytest.approx(1000 - distance, abs=0.01)
