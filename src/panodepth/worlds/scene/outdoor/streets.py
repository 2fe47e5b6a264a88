"""A scene of streets that meet at the origin, at an intersection or a plaza.

In a street's frame, x runs outward from the origin and y = 0 is the road's center line.
"""

import math

from ...sampling import SceneSampler
from ...stage import DynamicScene
from ..builder import Interval, LocalFrame
from .district import DistrictConfig
from .house_rows import add_house_row
from .plazas import add_plaza_objects
from .road_markings import add_road_markings
from .roadside import CURB_HEIGHT, add_roadside_objects
from .terrain import add_ground_plane
from .vegetation import scatter_plants

CAMERA_LOCATIONS_PER_STREET = 4
MAX_CAMERA_DISTANCE = 45  # meters along a street; the intersection is then not always in view
MIN_DRIVABLE_HALF_WIDTH = 2.4  # meters; narrower streets are for pedestrians
VEHICLE_HALF_WIDTH = 0.9  # meters; a camera on a roof is no closer to the curb


def build_street_scene(sampler: SceneSampler, district: DistrictConfig) -> DynamicScene:
    """Return a scene of two to four streets, lined with houses."""
    scene = DynamicScene()
    add_ground_plane(scene, district.road_material)
    street_count = sampler.choose_item([2, 3, 4, 4])  # two streets form one straight road
    plaza_radius = sampler.sample_log_uniform(3, 30) if sampler.sample_bool(0.45) else 0.0
    start_x = plaza_radius
    if street_count > 2:
        start_x += district.road_half_width + district.sidewalk_width
    sidewalk_material = sampler.materials.sample_paving()
    lawn_material = sampler.materials.sample_soil()

    for street_index in range(street_count):
        skew = sampler.sample_uniform(-1, 1) * district.max_skew
        street_frame = scene.create_frame(yaw=street_index * 2 * math.pi / street_count + skew)
        length = sampler.sample_log_uniform(25, 130)
        end_x = start_x + length
        if district.has_road_markings:
            add_road_markings(
                sampler, street_frame, x=(start_x, end_x), road_half_width=district.road_half_width
            )
        for curb_frame in _create_curb_frames(street_frame, (start_x, end_x), district):
            sidewalk_edge = -district.sidewalk_width
            curb_frame.add_box(
                x=(0, length), y=(sidewalk_edge, 0), z=(0, CURB_HEIGHT), material=sidewalk_material
            )
            if district.yard_depth > 0 or sampler.sample_bool(0.15):
                curb_frame.add_box(
                    x=(0, length), y=(-60, sidewalk_edge), z=(0, 0.1), material=lawn_material
                )
            row_frame = curb_frame.create_frame(y=sidewalk_edge)
            add_house_row(sampler, row_frame, length=length, district=district)
            add_roadside_objects(sampler, scene, curb_frame, length=length, district=district)
        is_dead_end = sampler.sample_bool(0.75)
        if is_dead_end:
            row_frame = street_frame.create_frame(x=end_x + 3, y=-20, yaw=math.pi / 2)
            add_house_row(sampler, row_frame, length=40, district=district)
        max_camera_x = start_x + min(length, MAX_CAMERA_DISTANCE)
        _add_camera_locations(sampler, street_frame, max_x=max_camera_x, district=district)

    object_count = int(plaza_radius * sampler.sample_uniform(0, 1.2))
    add_plaza_objects(sampler, scene, radius=start_x, count=object_count)
    tree_count = sampler.sample_integer(0, 150)
    scatter_plants(sampler, scene, role="tree", count=tree_count, radius_range=(60, 250))
    return scene


def _create_curb_frames(
    street_frame: LocalFrame, x: Interval, district: DistrictConfig
) -> list[LocalFrame]:
    """Return a frame for each side of the part `x` of a street, with the road at its y > 0."""
    return [
        street_frame.create_frame(x=x[0], y=-district.road_half_width),
        street_frame.create_frame(x=x[1], y=district.road_half_width, yaw=math.pi),
    ]


def _add_camera_locations(
    sampler: SceneSampler, street_frame: LocalFrame, *, max_x: float, district: DistrictConfig
) -> None:
    """Add locations on the road and the sidewalks, and record those that a vehicle can occupy."""
    scene = street_frame.scene
    max_y = district.road_half_width + district.sidewalk_width * 0.6
    is_drivable = district.road_half_width > MIN_DRIVABLE_HALF_WIDTH
    for _ in range(CAMERA_LOCATIONS_PER_STREET):
        y = sampler.sample_uniform(-1, 1) * max_y
        x = sampler.sample_uniform(0, max_x)
        location = street_frame.transform_point(x=x, y=y)
        scene.camera_locations.append(location)
        if is_drivable and abs(y) < district.road_half_width - VEHICLE_HALF_WIDTH:
            scene.road_locations.add(location)
