from dataclasses import replace

import numpy as np
import pytest

from panodepth.worlds.camera_poses import MIN_SURFACE_DISTANCE
from panodepth.worlds.config import RenderConfig
from panodepth.worlds.places import SCENE_TYPES, SceneType
from panodepth.worlds.scene import bystanders
from panodepth.worlds.scene.builder import Material
from panodepth.worlds.stage import DynamicScene
from panodepth.worlds.views import render_scene

GRAY = Material(0.5, 0.5, 0.5)
CONFIG = RenderConfig(
    height=32, scene_type="field", variant="traffic", frame_count=4, camera_height_range=(1.4, 1.4)
)
ABOVE_HORIZON = np.s_[:16]


def build_plane(sampler):
    scene = DynamicScene(camera_locations=[(0.0, 0.0, 0.0), (1.5, 0.0, 0.0)])
    scene.create_frame().add_box((-500, 500), (-500, 500), (-1, 0), GRAY)
    return scene


@pytest.fixture(autouse=True)
def use_crowded_plane(monkeypatch):
    """Make "field" an empty plane, on which every camera has ten bystanders."""
    monkeypatch.setitem(SCENE_TYPES, "field", SceneType(build_plane, weight=1))
    monkeypatch.setattr(bystanders, "BYSTANDER_PROBABILITY", 1)
    monkeypatch.setattr(bystanders, "GROUP_SIZES", (10,))


def test_bystanders_are_near_camera_but_never_touch_it(library):
    for view in render_scene(library, CONFIG, scene_index=0):
        assert view.sample.depth[ABOVE_HORIZON].min() < 1.5
        assert view.sample.depth.min() > MIN_SURFACE_DISTANCE


@pytest.mark.parametrize(
    "changes", [{"variant": "static"}, {"motion": "path"}, {"camera_height_range": (2.5, 2.5)}]
)
def test_bystanders_are_absent(library, changes):
    (view,) = render_scene(library, replace(CONFIG, **changes), scene_index=0, frame_indices=[0])
    assert view.sample.depth[:17].min() > 10  # down to the first row below the horizon


def test_frame_is_identical_when_rendered_alone(library):
    with_others = list(render_scene(library, CONFIG, scene_index=0))[2].sample
    (alone,) = render_scene(library, CONFIG, scene_index=0, frame_indices=[2])
    np.testing.assert_array_equal(alone.sample.depth, with_others.depth)
    np.testing.assert_array_equal(alone.sample.rgb, with_others.rgb)


def test_bystanders_stand_on_floor_and_clear_of_walls(library, sampler):
    scene = DynamicScene()
    scene.create_frame().add_box((-1, 500), (-500, 500), (-1, 0), GRAY)  # the floor ends at x = -1
    scene.create_frame().add_box((1, 1.2), (-500, 500), (0, 3), GRAY)  # a wall
    obstacles = library.compiler.compile_scene(scene)
    for _ in range(5):
        bystanders.add_bystanders(
            sampler, scene, obstacles=obstacles, camera_position=(0.0, 0.0, 1.5)
        )
    x, _, z = np.transpose([actor.start_frame.transform_point() for actor in scene.actors])
    assert len(x) > 10
    assert -1 < x.min() < x.max() < 0.95
    np.testing.assert_allclose(z, 0, atol=1e-4)
