import numpy as np
import pytest

from panodepth.worlds import camera_poses
from panodepth.worlds.config import RenderConfig
from panodepth.worlds.places import SCENE_TYPES, SceneType
from panodepth.worlds.scene.builder import Material
from panodepth.worlds.scene.indoor.camera_locations import (
    DOORWAY_LOCATION_COUNT,
    sample_doorway_locations,
)
from panodepth.worlds.scene.indoor.rooms import Opening, Room
from panodepth.worlds.scene.outdoor.district import DistrictConfig
from panodepth.worlds.scene.outdoor.streets import build_street_scene
from panodepth.worlds.stage import DynamicScene
from panodepth.worlds.views import render_scene


@pytest.fixture
def sample_road_heights(library, monkeypatch):
    """Return the camera heights for config options, in a scene that is only a road."""

    def build_road(sampler):
        scene = DynamicScene(camera_locations=[(0.0, 0.0, 0.0)], road_locations={(0.0, 0.0, 0.0)})
        scene.create_frame().add_box((-500, 500), (-500, 500), (-1, 0), Material(0.2, 0.2, 0.2))
        return scene

    def sample_heights(**options):
        config = RenderConfig(height=16, scene_type="downtown", **options)
        views = render_scene(library, config, scene_index=0)
        return np.array([view.metadata.pose.position[2] for view in views])

    monkeypatch.setitem(SCENE_TYPES, "downtown", SceneType(build_road, weight=1))
    return sample_heights


@pytest.mark.parametrize(
    ("is_indoor", "is_on_road", "vehicle_level_fraction", "aerial_fraction"),
    [(True, False, 0.04, 0), (False, False, 0.14, 0.03), (False, True, 0.72, 0.03)],
)
def test_height_distribution(
    sampler, is_indoor, is_on_road, vehicle_level_fraction, aerial_fraction
):
    heights = np.array(
        [camera_poses.sample_camera_height(sampler, is_indoor, is_on_road) for _ in range(3000)]
    )
    at_vehicle_level = (heights >= 2) & (heights <= 2.9)
    assert at_vehicle_level.mean() == pytest.approx(vehicle_level_fraction, abs=0.03)
    assert (heights >= 4).mean() == pytest.approx(aerial_fraction, rel=0.35)
    assert 0.4 <= heights.min() < 0.6
    assert heights.max() <= 60


def test_scattered_cameras_on_road_are_at_vehicle_height(sample_road_heights):
    assert 2 < np.median(sample_road_heights(frame_count=15)) < 2.9


@pytest.mark.parametrize(
    ("options", "minimum", "maximum"),
    [
        ({"motion": "scattered"}, 4, 60),
        ({"motion": "path"}, 0.4, 2.8),
        ({"motion": "fixed"}, 0.4, 2.8),
        ({"motion": "scattered", "camera_height_range": (1.1, 1.2)}, 1.1, 1.2),
        ({"motion": "path", "camera_height_range": (30, 31)}, 30, 31),
    ],
)
def test_aerial_heights_apply_only_to_scattered_views_without_given_heights(
    sample_road_heights, monkeypatch, options, minimum, maximum
):
    monkeypatch.setattr(camera_poses, "AERIAL_PROBABILITY", 1)
    heights = sample_road_heights(frame_count=3, **options)
    assert minimum <= heights.min() <= heights.max() <= maximum


@pytest.mark.parametrize(("half_width", "has_road_locations"), [(2.0, False), (6.0, True)])
def test_road_locations_lie_between_curbs_of_wide_streets(sampler, half_width, has_road_locations):
    district = DistrictConfig(
        road_half_width=half_width,
        sidewalk_width=4,
        story_count_range=(1, 1),
        house_width_range=(30, 35),
        house_spacing_range=(0, 3),
        road_material=sampler.materials.sample_asphalt(),
        max_skew=0,
    )
    scene = build_street_scene(sampler, district)
    assert bool(scene.road_locations) == has_road_locations
    assert scene.road_locations < set(scene.camera_locations)
    assert all(min(abs(x), abs(y)) < half_width for x, y, _ in scene.road_locations)


def test_doorway_locations_lie_just_inside_open_doors(sampler):
    room = Room(x=(0, 5), y=(0, 4), height=2.5)
    room.openings[0] += [Opening("open_door", (1, 2), (0, 2)), Opening("window", (3, 4), (1, 2))]
    room.openings[1] += [Opening("closed_door", (1, 2), (0, 2))]
    locations = np.array(sample_doorway_locations(sampler, DynamicScene(), [room] * 5))
    assert len(locations) == DOORWAY_LOCATION_COUNT
    np.testing.assert_allclose(locations[:, [0, 2]], [(1.5, 0)] * DOORWAY_LOCATION_COUNT)
    assert 0 <= locations[:, 1].min() <= locations[:, 1].max() <= 0.6
    room_without_doors = Room(x=(0, 5), y=(0, 4), height=2.5)
    assert sample_doorway_locations(sampler, DynamicScene(), [room_without_doors]) == []


def test_cameras_use_doorway_locations(library, monkeypatch):
    doorway_locations = []

    def record_locations(*arguments):
        locations = sample_doorway_locations(*arguments)
        doorway_locations.extend(locations)
        return locations

    monkeypatch.setattr(
        "panodepth.worlds.scene.indoor.building.sample_doorway_locations", record_locations
    )
    config = RenderConfig(height=16, scene_type="home", variant="static", frame_count=19)
    views = render_scene(library, config, scene_index=0)
    camera_locations = {view.metadata.pose.position[:2] for view in views}
    assert camera_locations & {location[:2] for location in doorway_locations}
