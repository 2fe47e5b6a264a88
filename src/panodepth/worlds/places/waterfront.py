"""A river along the x axis between two quays, and a footbridge across it at the origin."""

import math

from ..sampling import SceneSampler
from ..scene.outdoor.district import DistrictConfig
from ..scene.outdoor.house_rows import add_house_row
from ..scene.outdoor.roadside import add_roadside_objects
from ..scene.outdoor.terrain import GROUND_EXTENT, add_water_plane
from ..scene.structures import add_railing
from ..stage import DynamicScene

QUAY_RAILING_LENGTH = 40  # meters on each side of the bridge
# The number of camera locations per bank.
QUAY_LOCATION_COUNT = 5
BRIDGE_LOCATION_COUNT = 3


def build_scene(sampler: SceneSampler) -> DynamicScene:
    scene = DynamicScene()
    river_half_width = sampler.sample_log_uniform(5, 60)
    quay_width = sampler.sample_uniform(5, 14)
    quay_material = sampler.materials.sample_paving()
    water_z = -sampler.sample_log_uniform(1, 6)
    bridge_half_width = sampler.sample_uniform(1.2, 4)
    district = DistrictConfig(
        road_half_width=1,  # too narrow for cars
        sidewalk_width=1.5,
        story_count_range=(2, sampler.sample_log_uniform(3, 20)),
        house_width_range=(7, 28),
        house_spacing_range=(0, 4),
        road_material=quay_material,
    )
    add_water_plane(sampler, scene, water_z)

    for yaw in 0, math.pi:
        # In a bank's frame, x runs along the quay's edge, and the river is at y > 0.
        bank_frame = scene.create_frame(yaw=yaw).create_frame(y=-river_half_width)
        bank_frame.add_box(
            x=GROUND_EXTENT, y=(GROUND_EXTENT[0], 0), z=(water_z - 1, 0), material=quay_material
        )
        for start_x in -QUAY_RAILING_LENGTH - bridge_half_width, bridge_half_width:
            add_railing(sampler, bank_frame.create_frame(x=start_x, y=-0.15), QUAY_RAILING_LENGTH)
        row_frame = bank_frame.create_frame(x=-90, y=-quay_width - district.sidewalk_width)
        add_house_row(sampler, row_frame, length=180, district=district)
        curb_frame = bank_frame.create_frame(x=-60, y=-quay_width)
        add_roadside_objects(sampler, scene, curb_frame, length=120, district=district)
        bridge_edge_frame = bank_frame.create_frame(x=bridge_half_width - 0.1, yaw=math.pi / 2)
        add_railing(sampler, bridge_edge_frame, length=2 * river_half_width)

        for _ in range(QUAY_LOCATION_COUNT):
            x = sampler.sample_uniform(-20, 20)
            y = -sampler.sample_uniform(0.8, quay_width / 2)
            scene.camera_locations.append(bank_frame.transform_point(x=x, y=y))
        for _ in range(BRIDGE_LOCATION_COUNT):
            x = sampler.sample_uniform(-0.6, 0.6) * bridge_half_width
            y = sampler.sample_uniform(0, river_half_width)
            scene.camera_locations.append(bank_frame.transform_point(x=x, y=y))

    scene.create_frame().add_box(  # the bridge's deck
        x=(-bridge_half_width, bridge_half_width),
        y=(-river_half_width, river_half_width),
        z=(-0.6, 0),
        material=sampler.materials.sample_paving(),
    )
    return scene
