"""A polygonal plaza enclosed by buildings, some of them behind an arcade."""

import math

from ..sampling import SceneSampler
from ..scene.outdoor.district import DistrictConfig
from ..scene.outdoor.house_rows import add_house_row
from ..scene.outdoor.plazas import add_plaza_objects
from ..scene.outdoor.terrain import add_ground_plane
from ..scene.structures import add_canopy
from ..stage import DynamicScene

CAMERA_LOCATION_COUNT = 16


def build_scene(sampler: SceneSampler) -> DynamicScene:
    scene = DynamicScene()
    side_count = sampler.choose_item([4, 4, 5, 6])
    radius = sampler.sample_log_uniform(6, 35)  # nominal distance from the center to each side
    district = DistrictConfig(
        road_half_width=0,
        sidewalk_width=0,
        story_count_range=(1, 6),
        house_width_range=(7, 24),
        house_spacing_range=(0, 1.5),
        road_material=sampler.materials.sample_paving(),
        max_skew=0.15,
    )
    add_ground_plane(scene, district.road_material)

    max_radius_factor = 1.25
    # At this length, the sides close the polygon even at their greatest distance.
    side_length = 2 * max_radius_factor * radius * math.tan(math.pi / side_count)
    for side_index in range(side_count):
        radial_frame = scene.create_frame(yaw=2 * math.pi * side_index / side_count)
        distance = radius * sampler.sample_uniform(0.85, max_radius_factor)
        side_frame = radial_frame.create_frame(x=-side_length / 2, y=-distance)
        add_house_row(sampler, side_frame, length=side_length, district=district)
        has_arcade = sampler.sample_bool(0.25)
        if has_arcade:
            add_canopy(
                sampler,
                side_frame,
                length=side_length,
                width=sampler.sample_uniform(2.5, 4.5),
                height=sampler.sample_uniform(3, 5.5),
            )

    object_count = int(radius * sampler.sample_uniform(0, 1.3))
    add_plaza_objects(sampler, scene, radius=radius * 0.8, count=object_count)
    for _ in range(CAMERA_LOCATION_COUNT):
        radial_frame = scene.create_frame(yaw=sampler.sample_angle())
        distance = sampler.sample_uniform(0, 0.8) * radius
        scene.camera_locations.append(radial_frame.transform_point(x=distance))
    return scene
