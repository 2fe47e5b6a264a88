"""Points on the floor above which a camera may be placed."""

from ...renderer.vectors import Vector3
from ...sampling import SceneSampler
from ..builder import Interval, Scene
from ..intervals import center_interval, compute_center, compute_length, expand_interval
from .placement import PropPlacer
from .rooms import Room

ROOM_LOCATION_COUNT = 16  # the maximum per building
ROOM_AREA_EXPONENT = 0.55  # weight = area**exponent; below 1, so small rooms are chosen too
ATTEMPTS_PER_LOCATION = 20
WALL_CLEARANCE = 0.35  # meters
PROP_CLEARANCE = 0.25  # meters
# A camera may be above furniture such as a bed or a table.
MIN_FURNITURE_HEIGHT = 0.3  # meters
MAX_FURNITURE_HEIGHT = 1.45  # meters; about the height of a tripod
MIN_FURNITURE_AREA = 0.7  # square meters
MAX_FLOOR_COVERING_HEIGHT = 0.1  # meters; a tripod can stand on a lower prop

# Tours are often shot from thresholds, where a door frame fills much of the view.
DOORWAY_LOCATION_COUNT = 3  # the maximum per building
MAX_DOORWAY_OFFSET = 0.6  # meters from the wall's center plane, into the room
PASSABLE_OPENING_KINDS = ("open_door", "doorway", "unframed", "arch")


def sample_room_locations(sampler: SceneSampler, placers: list[PropPlacer]) -> list[Vector3]:
    """Return up to `ROOM_LOCATION_COUNT` floor points in the furnished rooms of `placers`."""
    weights = {index: placer.room.area**ROOM_AREA_EXPONENT for index, placer in enumerate(placers)}
    locations = []
    for _ in range(ROOM_LOCATION_COUNT):
        placer = placers[sampler.choose_weighted_item(weights)]
        location = _sample_free_location(sampler, placer)
        if location is not None:
            locations.append(location)
    return locations


def _sample_free_location(sampler: SceneSampler, placer: PropPlacer) -> Vector3 | None:
    """Return a point on free floor, or near or under low furniture. None if no attempt is free."""
    room = placer.room
    low_furniture = [
        footprint
        for footprint in placer.footprints
        if MIN_FURNITURE_HEIGHT < footprint.height < MAX_FURNITURE_HEIGHT
        and compute_length(footprint.x) * compute_length(footprint.y) > MIN_FURNITURE_AREA
    ]
    for _ in range(ATTEMPTS_PER_LOCATION):
        if low_furniture and sampler.sample_bool(0.22):
            footprint = sampler.choose_item(low_furniture)
            x = sampler.sample_uniform(*expand_interval(footprint.x, margin=0.6))
            y = sampler.sample_uniform(*expand_interval(footprint.y, margin=0.6))
            obstacle_height = MAX_FURNITURE_HEIGHT
        else:
            x = _sample_central_coordinate(sampler, room.x)
            y = _sample_central_coordinate(sampler, room.y)
            obstacle_height = MAX_FLOOR_COVERING_HEIGHT
        is_inside = room.x[0] < x < room.x[1] and room.y[0] < y < room.y[1]
        camera_x = center_interval(x, PROP_CLEARANCE)
        camera_y = center_interval(y, PROP_CLEARANCE)
        if is_inside and placer.is_floor_free(camera_x, camera_y, above_height=obstacle_height):
            return x, y, 0.0
    return None


def _sample_central_coordinate(sampler: SceneSampler, interval: Interval) -> float:
    """Sample `interval` less `WALL_CLEARANCE` at each end, with a bias toward its center."""
    free_length = compute_length(interval) - 2 * WALL_CLEARANCE
    return interval[0] + WALL_CLEARANCE + free_length * sampler.rng.beta(1.6, 1.6)


def sample_doorway_locations(
    sampler: SceneSampler, scene: Scene, rooms: list[Room]
) -> list[Vector3]:
    """Return up to `DOORWAY_LOCATION_COUNT` floor points, in or just inside passable openings."""
    candidates = []
    for room in rooms:
        for wall_index, openings in enumerate(room.openings):
            wall_frame = room.create_wall_frame(scene, wall_index)
            for opening in openings:
                if opening.kind in PASSABLE_OPENING_KINDS:
                    center = compute_center(opening.x)
                    offset = sampler.sample_uniform(0, MAX_DOORWAY_OFFSET)
                    candidates.append(wall_frame.transform_point(x=center, y=offset))
    location_count = min(DOORWAY_LOCATION_COUNT, len(candidates))
    return [sampler.choose_item(candidates) for _ in range(location_count)]
