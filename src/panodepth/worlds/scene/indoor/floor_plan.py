"""Random floor plans: a rectangle is split into rooms, which then get doors and windows."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

from ...sampling import SceneSampler
from ..builder import Interval
from ..intervals import center_interval, compute_length, compute_overlap, expand_interval
from .rooms import HALF_WALL_THICKNESS, WALL_INDICES, Opening, OpeningKind, Room

MIN_SPLIT_LENGTH = 3.6  # meters; a shorter cell is one room
MIN_CORRIDOR_SPLIT_LENGTH = 6  # meters; a shorter cell has no space for a corridor and two rooms
LARGE_ROOM_AREA = 16  # square meters; larger rooms may be higher, and smaller rooms lower
MIN_CONNECTION_LENGTH = 0.9  # meters of common wall; a shorter one has no space for a door
WINDOW_CLEARANCE = 0.1  # meters between a window and an interior part of its wall
FLOOR_LEVEL_SILL = 0.08  # meters; the sill height of a window that extends to the floor


@dataclass(kw_only=True)
class BuildingConfig:
    """The dimensions of a one-story building, in meters."""

    width: float
    depth: float
    max_room_length: float
    """Nominal: each split varies it by up to 30%."""
    ceiling_height: float
    corridor_probability: float


class Cell(NamedTuple):
    """A rectangle of the floor plan, in the scene's frame."""

    x: Interval
    y: Interval


class Connection(NamedTuple):
    """An opening between two rooms, before its position along the wall is chosen."""

    kinds: tuple[OpeningKind, OpeningKind]  # as seen from each room
    width: float
    z: Interval
    margin: float  # the least distance to either end of the common wall


def sample_rooms(sampler: SceneSampler, config: BuildingConfig) -> list[Room]:
    """Return rooms, with their openings, within x from 0 to `config.width` and y to its depth."""
    cells = _split_cell(
        sampler,
        Cell(x=(0, config.width), y=(0, config.depth)),
        max_length=config.max_room_length,
        with_corridor=sampler.sample_bool(config.corridor_probability),
    )
    if len(cells) > 4 and sampler.sample_bool(0.5):  # a building that is not a rectangle
        cells.remove(sampler.choose_item(cells))
    rooms = [Room(cell.x, cell.y, config.ceiling_height) for cell in cells]
    for room in rooms:
        _vary_ceiling_height(sampler, room)
    _connect_adjacent_rooms(sampler, rooms)
    for room in rooms:
        for wall_index in WALL_INDICES:
            is_windowless = sampler.sample_bool(0.3)
            if not is_windowless:
                room.openings[wall_index] += _sample_windows(sampler, room, wall_index)
    return rooms


def _split_cell(
    sampler: SceneSampler, cell: Cell, *, max_length: float, with_corridor: bool = False
) -> list[Cell]:
    """Split `cell` recursively, mostly on its longer axis. The first split may be a corridor."""
    width = compute_length(cell.x)
    depth = compute_length(cell.y)
    splits_x = width * sampler.sample_log_uniform(0.75, 1.33) > depth
    if with_corridor and min(width, depth) > MIN_CORRIDOR_SPLIT_LENGTH:
        splits_x = not splits_x  # the corridor runs along the longer axis
    low, high = cell.x if splits_x else cell.y
    length = high - low
    length_limit = max(MIN_SPLIT_LENGTH, max_length * sampler.sample_uniform(0.7, 1.3))
    if length < length_limit and not with_corridor:
        return [cell]

    def create_subcell(interval: Interval) -> Cell:
        return cell._replace(x=interval) if splits_x else cell._replace(y=interval)

    split_position = low + length * sampler.sample_uniform(0.33, 0.67)
    has_corridor = with_corridor and length > MIN_CORRIDOR_SPLIT_LENGTH
    corridor_half_width = sampler.sample_log_uniform(0.52, 1.25) if has_corridor else 0
    corridor = center_interval(split_position, corridor_half_width)
    cells = []
    for interval in (low, corridor[0]), (corridor[1], high):
        cells += _split_cell(sampler, create_subcell(interval), max_length=max_length)
    if has_corridor:
        cells.append(create_subcell(corridor))
    return cells


def _vary_ceiling_height(sampler: SceneSampler, room: Room) -> None:
    if room.area > LARGE_ROOM_AREA and sampler.sample_bool(0.17):
        room.height += sampler.sample_log_uniform(0.25, 2.8)
    elif room.area < LARGE_ROOM_AREA and room.height < 3.6 and sampler.sample_bool(0.2):
        room.height = sampler.sample_uniform(2.2, room.height)


def _connect_adjacent_rooms(sampler: SceneSampler, rooms: list[Room]) -> None:
    open_plan_probability = sampler.sample_uniform(0.05, 0.65)
    for room, neighbor in itertools.permutations(rooms, 2):
        common_wall = _find_common_wall(room, neighbor)
        if common_wall is None:
            continue
        wall_index, interval = common_wall
        walls = [(room, wall_index), (neighbor, (wall_index + 2) % 4)]
        for owner, index in walls:
            owner.interior_intervals[index].append(owner.convert_to_wall_interval(index, interval))

        free_interval = expand_interval(interval, margin=-HALF_WALL_THICKNESS)
        connection = _sample_connection(
            sampler,
            length=compute_length(free_interval),
            height=min(room.height, neighbor.height),
            open_plan_probability=open_plan_probability,
        )
        if connection is None:
            continue
        min_start, max_end = expand_interval(free_interval, margin=-connection.margin)
        max_start = max_end - connection.width
        random_start = sampler.sample_uniform(min_start, max_start)
        start = sampler.choose_item([min_start, max_start, random_start])
        for (owner, index), kind in zip(walls, connection.kinds, strict=True):
            x = owner.convert_to_wall_interval(index, (start, start + connection.width))
            owner.openings[index].append(Opening(kind, x, connection.z))


def _find_common_wall(room: Room, neighbor: Room) -> tuple[int, Interval] | None:
    """Find where `neighbor` adjoins `room` on its +x or +y side.

    Returns:
        The index of that wall of `room`, and the common interval of the scene axis along it.
        None if `neighbor` adjoins neither wall.
    """
    if room.x[1] == neighbor.x[0] and compute_overlap(room.y, neighbor.y) > 0:
        return 1, _intersect_intervals(room.y, neighbor.y)
    if room.y[1] == neighbor.y[0] and compute_overlap(room.x, neighbor.x) > 0:
        return 2, _intersect_intervals(room.x, neighbor.x)
    return None


def _intersect_intervals(first: Interval, second: Interval) -> Interval:
    return max(first[0], second[0]), min(first[1], second[1])


def _sample_connection(
    sampler: SceneSampler, *, length: float, height: float, open_plan_probability: float
) -> Connection | None:
    """Return an opening for a common wall of `length` and `height`, or None for a solid wall."""
    if length < MIN_CONNECTION_LENGTH:
        return None
    if sampler.sample_bool(open_plan_probability):
        return _sample_open_plan_connection(sampler, length, height)
    if sampler.sample_bool(0.09):
        return _sample_interior_window(sampler, length, height)
    if sampler.sample_bool(0.85):
        return _sample_door(sampler, length, height)
    return None


def _sample_open_plan_connection(sampler: SceneSampler, length: float, height: float) -> Connection:
    """Return a wide opening without a door, optionally under a lintel or above a half wall."""
    is_full_width = sampler.sample_bool(0.55)
    width = length if is_full_width else length * sampler.sample_uniform(0.4, 0.9)
    kind: OpeningKind = "unframed" if is_full_width or sampler.sample_bool(0.75) else "arch"
    is_full_height = sampler.sample_bool(0.6 if is_full_width else 0.2)
    top = height if is_full_height else max(2.05, height - sampler.sample_log_uniform(0.15, 1))
    has_half_wall = sampler.sample_bool(0.08)
    bottom = sampler.sample_uniform(0.9, 1.15) if has_half_wall else 0.0
    return Connection(kinds=(kind, kind), width=width, z=(bottom, top), margin=0)


def _sample_interior_window(sampler: SceneSampler, length: float, height: float) -> Connection:
    margin = 0.15
    width = (length - 2 * margin) * sampler.sample_uniform(0.5, 1)
    sill_z = sampler.choose_item([FLOOR_LEVEL_SILL, 0.9])
    head_z = min(height - 0.15, 2.6)
    return Connection(kinds=("window", "unframed"), width=width, z=(sill_z, head_z), margin=margin)


def _sample_door(sampler: SceneSampler, length: float, height: float) -> Connection:
    margin = 0.08
    is_single_door = sampler.sample_bool(0.88)
    nominal_width = sampler.sample_uniform(0.72, 0.95) if is_single_door else 1.55
    width = min(length - 2 * margin, nominal_width)
    kind_pairs: list[tuple[OpeningKind, OpeningKind]] = [
        ("open_door", "doorway"),
        ("doorway", "open_door"),
        ("open_door", "doorway"),
        ("doorway", "open_door"),
        ("closed_door", "doorway"),
    ]
    kinds = sampler.choose_item(kind_pairs)
    door_height = min(height - 0.1, sampler.sample_uniform(2.0, 2.15))
    return Connection(kinds=kinds, width=width, z=(0.0, door_height), margin=margin)


def _sample_windows(sampler: SceneSampler, room: Room, wall_index: int) -> list[Opening]:
    """Return equal, evenly spaced windows for the exterior parts of one wall."""
    wall_length = room.get_wall_length(wall_index)
    width = sampler.sample_log_uniform(0.7, 2.6) * max(1, room.height / 4)
    typical_sill = sampler.sample_uniform(0.7, 1.1)
    atypical_sill = sampler.sample_uniform(0.3, 1.5)
    sill_z = sampler.choose_weighted_item({typical_sill: 6, FLOOR_LEVEL_SILL: 2, atypical_sill: 2})
    lintel_height = sampler.sample_log_uniform(0.2, 0.7) * room.height / 2.5
    head_z = max(2.0, room.height - lintel_height)
    separation = sampler.sample_log_uniform(0.3, 3)
    is_glass_wall = sampler.sample_bool(0.15)
    if is_glass_wall:
        width = min(sampler.sample_uniform(1.8, 5), wall_length - 0.5)
        sill_z = FLOOR_LEVEL_SILL
        separation = 0.3

    windows = []
    window_count = int(wall_length / (width + separation))
    for window_index in range(window_count):
        center = wall_length * (window_index + 0.5) / window_count
        x = center_interval(center, width / 2)
        is_exterior = all(
            compute_overlap(x, interior) < -WINDOW_CLEARANCE
            for interior in room.interior_intervals[wall_index]
        )
        if is_exterior:
            windows.append(Opening("window", x, z=(sill_z, head_z)))
    return windows
