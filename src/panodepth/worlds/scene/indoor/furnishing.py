"""Choosing and arranging the furniture of a room."""

import math
from typing import NamedTuple

import numpy as np

from ..builder import LocalFrame
from ..intervals import compute_cell_centers
from ..props import Prop, sample_prop
from ..props.furniture import build_cabinet
from .clutter import (
    SEAT_HEIGHTS,
    add_central_rug,
    add_cushions,
    add_floor_clutter,
    add_mat,
    add_tabletop_clutter,
)
from .placement import PropPlacer
from .wall_decorations import add_large_mirror, add_wall_decoration

# Upper limits for one room, which bound the triangle count of a hall.
MAX_WALL_PROP_COUNT = 40
MAX_FREESTANDING_PROP_COUNT = 30
MAX_DECORATION_COUNT = 30
MAX_ROW_COUNT = 7
MAX_PROPS_PER_ROW = 12

MAX_TABLETOP_HEIGHT = 1.3  # meters; higher furniture gets no clutter
MIN_HEIGHT_FOR_CHAIRS = 0.65  # meters; a lower table is a coffee table


class RoomType(NamedTuple):
    """The roles of a room's props. A role that is listed twice is sampled twice as often."""

    primary_roles: list[str]  # one prop per entry, placed first and against a wall
    wall_roles: list[str]
    freestanding_roles: list[str]


ROOM_TYPES = {
    "bedroom": RoomType(
        primary_roles=["bed"],
        wall_roles=["cabinet", "cabinet", "shelf", "desk", "chair", "plant"],
        freestanding_roles=["chair"],
    ),
    "living_room": RoomType(
        primary_roles=["sofa"],
        wall_roles=["sofa", "cabinet", "shelf", "plant", "chair"],
        freestanding_roles=["sofa", "table", "chair"],
    ),
    "kitchen": RoomType(
        primary_roles=[],
        wall_roles=["appliance", "cabinet", "shelf", "plant"],
        freestanding_roles=["table"],
    ),
    "bathroom": RoomType(
        primary_roles=["bath", "bath"],
        wall_roles=["bath", "cabinet"],
        freestanding_roles=["trinket"],
    ),
    "office": RoomType(
        primary_roles=["desk"],
        wall_roles=["desk", "desk", "shelf", "cabinet", "chair"],
        freestanding_roles=["desk", "table", "chair"],
    ),
    "storage": RoomType(
        primary_roles=[],
        wall_roles=["shelf", "prop", "prop", "appliance"],
        freestanding_roles=["prop", "shelf", "street", "table"],
    ),
    "parking": RoomType(
        primary_roles=[],
        wall_roles=["shelf", "prop", "cabinet"],
        freestanding_roles=["car"],
    ),
    "corridor": RoomType(
        primary_roles=[],
        wall_roles=["cabinet", "plant", "chair", "prop"],
        freestanding_roles=[],
    ),
}


def furnish_room(placer: PropPlacer, room_type: str, density: float) -> None:
    """Add counters, furniture, rugs and wall decorations.

    Args:
        placer: The placer of the room to furnish.
        room_type: A key of `ROOM_TYPES`.
        density: The factor on the number of props, around 1. At 0, the room gets only counters,
            a mirror and a few wall decorations.
    """
    sampler = placer.sampler
    perimeter = 2 * (placer.room.width + placer.room.depth)
    if room_type == "kitchen":
        for _ in range(sampler.sample_integer(1, 3)):
            _add_counter(placer, is_island=sampler.sample_bool(0.35))
    elif sampler.sample_bool(0.08):
        _add_counter(placer, is_island=False)
    if sampler.sample_bool(0.85 if room_type == "bathroom" else 0.12):
        add_large_mirror(placer)

    if density > 0:
        wall_count = int(min(MAX_WALL_PROP_COUNT, perimeter * density * 0.6))
        freestanding_count = int(min(MAX_FREESTANDING_PROP_COUNT, placer.room.area * density / 5))
        _add_furniture(
            placer, room_type, wall_count=wall_count, freestanding_count=freestanding_count
        )
        if sampler.sample_bool(0.5):
            add_central_rug(placer)
        if sampler.sample_bool(0.3):
            add_mat(placer)
        if sampler.sample_bool(0.5):
            add_floor_clutter(placer, count=sampler.sample_integer(1, 10))

    decorations_per_meter = 0.05 + density * sampler.sample_uniform(0.15, 1.0)
    for _ in range(int(min(MAX_DECORATION_COUNT, perimeter * decorations_per_meter))):
        add_wall_decoration(placer)


def _add_furniture(
    placer: PropPlacer, room_type: str, *, wall_count: int, freestanding_count: int
) -> None:
    """Add the props of `room_type` in order of priority, omitting those that do not fit."""
    sampler = placer.sampler
    area = placer.room.area
    roles = ROOM_TYPES[room_type]
    for role in roles.primary_roles:
        _add_wall_furniture(placer, role, attempt_count=10)
    if area > 25 and room_type != "parking" and sampler.sample_bool(0.45):
        row_roles = ["table", "desk", "chair", "shelf"] if area > 45 else ["table"]
        _add_furniture_rows(placer, sampler.choose_item(row_roles))
    for _ in range(wall_count):
        role = sampler.choose_item([*roles.wall_roles, "prop"])
        _add_wall_furniture(placer, role, attempt_count=3)
    if not roles.freestanding_roles:
        return
    for _ in range(freestanding_count):
        is_furniture = sampler.sample_bool(0.95)
        role = sampler.choose_item(roles.freestanding_roles) if is_furniture else "person"
        prop = sample_prop(sampler, role)
        frame = placer.place_freestanding(prop, role)
        if frame is not None:
            _add_accessories(placer, prop, frame, role=role)


def _add_wall_furniture(placer: PropPlacer, role: str, attempt_count: int) -> None:
    prop = sample_prop(placer.sampler, role)
    frame = placer.place_against_wall(prop, attempt_count)
    if frame is not None:
        _add_accessories(placer, prop, frame, role=role)


def _add_furniture_rows(placer: PropPlacer, role: str) -> None:
    """Add instances of one prop in rows parallel to a wall, as in a classroom or a library."""
    sampler = placer.sampler
    room = placer.room
    prop = sample_prop(sampler, role)
    wall_index = sampler.sample_integer(0, 3)
    wall_frame = room.create_wall_frame(placer.scene, wall_index)
    separation_range = (1, 2) if role == "table" else (0.02, 0.4)
    x_spacing = prop.width + sampler.sample_uniform(*separation_range)
    aisle_width = 0.55 if role == "chair" else sampler.sample_uniform(1.5, 2.5)
    y_spacing = prop.depth + aisle_width
    max_x = room.get_wall_length(wall_index) - 1
    max_y = room.get_opposite_wall_distance(wall_index) - 1
    first_y = sampler.sample_uniform(1.5, 3)
    for y in np.arange(first_y, max_y, y_spacing)[:MAX_ROW_COUNT]:
        first_x = sampler.sample_uniform(1, 2)
        for x in np.arange(first_x, max_x, x_spacing)[:MAX_PROPS_PER_ROW]:
            frame = wall_frame.create_frame(x=x, y=y)
            if sampler.sample_bool(0.85) and placer.place_at(prop, frame):
                _add_accessories(placer, prop, frame, role=role)


def _add_accessories(placer: PropPlacer, furniture: Prop, frame: LocalFrame, *, role: str) -> None:
    """Add the clutter, cushions or chairs that suit `furniture`, which is at `frame`."""
    sampler = placer.sampler
    has_tabletop = role in ("table", "desk", "cabinet") and furniture.has_flat_top
    if has_tabletop and furniture.height < MAX_TABLETOP_HEIGHT:
        add_tabletop_clutter(sampler, furniture, frame)
    if role in SEAT_HEIGHTS:
        add_cushions(sampler, furniture, frame, seat_height=SEAT_HEIGHTS[role])
    accepts_chairs = role in ("table", "desk") and furniture.height > MIN_HEIGHT_FOR_CHAIRS
    if accepts_chairs and sampler.sample_bool(0.85):
        _add_chairs(placer, furniture, frame, is_desk=role == "desk")


def _add_chairs(placer: PropPlacer, table: Prop, frame: LocalFrame, *, is_desk: bool) -> None:
    """Add one chair in front of a desk, or a row of chairs in front of and behind a table."""
    chair = sample_prop(placer.sampler, "chair")
    if is_desk:
        side_frames = [frame]
        chairs_per_side = 1
    else:
        side_frames = [frame, frame.create_frame(yaw=math.pi)]
        chairs_per_side = max(1, int(table.width / (chair.width + 0.2)))
    y = (table.depth + chair.depth) / 2 + 0.08
    for side_frame in side_frames:
        for x in compute_cell_centers((-table.width / 2, table.width / 2), chairs_per_side):
            yaw = math.pi + placer.sampler.sample_uniform(-0.2, 0.2)
            placer.place_at(chair, side_frame.create_frame(x=x, y=y, yaw=yaw))


def _add_counter(placer: PropPlacer, is_island: bool) -> None:
    """Add a kitchen counter: freestanding, or against a wall and mostly below wall cabinets."""
    sampler = placer.sampler
    materials = sampler.materials
    cabinet_material = materials.sample_furniture_finish()
    countertop_z_range = (0.88, 0.92)
    counter = build_cabinet(
        sampler,
        width=sampler.sample_uniform(1.4, 3.8),
        depth=0.95 if is_island else 0.6,
        height=countertop_z_range[0],
        material=cabinet_material,
    )
    sample_color = sampler.choose_item(
        [materials.sample_white_color, materials.sample_neutral_color, materials.sample_wood_color]
    )
    countertop_color = sample_color()
    countertop_material = materials.sample_textured("rough", countertop_color)
    countertop_material = materials.apply_random_gloss(countertop_material, probability=0.5)
    counter.add_part(countertop_material, x=(-0.005, 1.005), y=(0, 1.04), z=countertop_z_range)
    counter.height = countertop_z_range[1]

    if is_island:
        frame = placer.place_freestanding(counter, attempt_count=8)
    else:
        frame = placer.place_against_wall(counter, attempt_count=10)
    if frame is None:
        return
    add_tabletop_clutter(sampler, counter, frame)
    if not is_island and sampler.sample_bool(0.8):
        wall_cabinet = build_cabinet(
            sampler,
            width=counter.width,
            depth=0.35,
            height=sampler.sample_uniform(0.65, 0.85),
            material=cabinet_material,
        )
        wall_cabinet.add_to_scene(frame.create_frame(y=-0.12, z=1.42))
