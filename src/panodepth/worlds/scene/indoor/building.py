"""A scene of one furnished building."""

from collections.abc import Mapping

from ...sampling import SceneSampler
from ...stage import DynamicScene
from .architecture import add_architectural_features, add_floor
from .camera_locations import sample_doorway_locations, sample_room_locations
from .ceilings import add_ceiling
from .floor_plan import BuildingConfig, sample_rooms
from .furnishing import furnish_room
from .light_fixtures import add_light_fixtures
from .placement import PropPlacer
from .rooms import Room
from .style import InteriorStyle, sample_interior_style
from .walls import add_walls

MAX_BATHROOM_AREA = 7  # square meters
WALL_CEILING_OVERLAP = 0.1  # meters by which walls exceed the ceiling, so that no ray escapes


def build_indoor_scene(
    sampler: SceneSampler, config: BuildingConfig, room_type_weights: Mapping[str, float]
) -> DynamicScene:
    """Return a building with furniture, lamps and camera locations.

    Args:
        sampler: The source of random choices.
        config: The dimensions of the building.
        room_type_weights: The relative frequency of some keys of `furnishing.ROOM_TYPES`.
            Bathrooms and corridors are assigned by size instead.
    """
    scene = DynamicScene(is_indoor=True)
    style = sample_interior_style(sampler)
    is_unfurnished = sampler.sample_bool(0.13)
    furniture_density = 0.0 if is_unfurnished else sampler.sample_uniform(0.5, 2.4)
    rooms = sample_rooms(sampler, config)
    placers = [PropPlacer(sampler, scene, room) for room in rooms]
    for room, placer in zip(rooms, placers, strict=True):
        ceiling_top = add_ceiling(sampler, scene, room, material=style.ceiling_material)
        add_walls(sampler, scene, room, style=style, height=ceiling_top + WALL_CEILING_OVERLAP)
        intensity = _sample_light_intensity(sampler, room, style)
        add_light_fixtures(sampler, scene, room, ceiling_top=ceiling_top, intensity=intensity)
        add_floor(placer, style)
        add_architectural_features(placer, style)
        room_type = _sample_room_type(sampler, room, room_type_weights)
        furnish_room(placer, room_type, furniture_density)
    scene.camera_locations += sample_room_locations(sampler, placers)
    scene.camera_locations += sample_doorway_locations(sampler, scene, rooms)
    return scene


def _sample_light_intensity(sampler: SceneSampler, room: Room, style: InteriorStyle) -> float:
    """Return the intensity of a room's fixtures. It can be 0 only if the room has daylight."""
    has_daylight = style.daylight_intensity > 0 and room.has_window
    if has_daylight and sampler.sample_bool(0.4):
        return 0
    return sampler.sample_log_uniform(0.6, 1.7)


def _sample_room_type(sampler: SceneSampler, room: Room, weights: Mapping[str, float]) -> str:
    if room.area < MAX_BATHROOM_AREA and sampler.sample_bool(0.6):
        return "bathroom"
    if room.is_narrow:
        return "corridor"
    return sampler.choose_weighted_item(weights)
