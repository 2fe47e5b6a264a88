"""The fixed parts of a room: its floor, corner walls, piers, columns, stairs and mezzanines."""

import itertools
import math

import numpy as np

from ..builder import Material
from ..intervals import expand_interval
from ..props import Prop
from ..structures import add_railing, add_steps, compute_step_count
from .doors import add_false_door
from .placement import PropPlacer
from .rooms import WALL_INDICES
from .style import InteriorStyle

FLOOR_SLAB_Z_RANGE = (-0.2, 0)  # meters
FLOOR_TO_CEILING_Z_RANGE = (0, 30)  # meters; passes through any ceiling, including a vault
TREAD_DEPTH = 0.26  # meters
STAIRWELL_LENGTH = 3.9  # meters; the length of the 15 treads of the descending flight


def add_floor(placer: PropPlacer, style: InteriorStyle) -> None:
    """Add the floor slab, in a large room occasionally with a stairwell."""
    sampler = placer.sampler
    room = placer.room
    is_default_material = sampler.sample_bool(0.7)
    material = style.floor_material if is_default_material else sampler.materials.sample_floor()
    if room.area > 12 and sampler.sample_bool(0.1):
        is_added = _add_floor_with_stairwell(placer, style, material)
        if is_added:
            return
    placer.scene.create_frame().add_box(x=room.x, y=room.y, z=FLOOR_SLAB_Z_RANGE, material=material)


def add_architectural_features(placer: PropPlacer, style: InteriorStyle) -> None:
    """Add random features for which the room is large enough. Colliding features are omitted."""
    sampler = placer.sampler
    room = placer.room
    if not room.is_narrow and sampler.sample_bool(0.25):
        for wall_index in WALL_INDICES:
            if sampler.sample_bool(0.6):
                _add_corner_wall(placer, style, wall_index)
    pier_count = sampler.choose_item([0, 0, 1, 2])
    if not room.is_narrow:
        for _ in range(pier_count):
            _add_pier(placer, style.wall_material)
    if room.area > 35 and sampler.sample_bool(0.4):
        _add_columns(placer, style.wall_material)
    if room.area > 9 and sampler.sample_bool(0.17):
        _add_ascending_stairs(placer, style.wall_material)
    if room.area > 40 and sampler.sample_bool(0.15):
        _add_platform(placer)
    if room.height > 4.8 and room.area > 30:
        for wall_index in WALL_INDICES:
            if sampler.sample_bool(0.3):
                _add_mezzanines(placer, style.ceiling_material, wall_index)
    mean_door_count = (room.width + room.depth) / sampler.sample_log_uniform(2, 15)
    door_count = int(mean_door_count + sampler.sample_uniform(0, 1))  # stochastic rounding
    for _ in range(door_count):
        _place_false_door(placer, style)


def _add_floor_with_stairwell(
    placer: PropPlacer, style: InteriorStyle, floor_material: Material
) -> bool:
    """Add a floor with a railed opening, in which a flight descends along -x.

    Returns:
        False, with nothing added, if the sampled position of the opening is not free.
    """
    sampler = placer.sampler
    room = placer.room
    frame = placer.scene.create_frame()
    width = sampler.sample_uniform(0.9, 2.2)
    min_x = sampler.sample_uniform(room.x[0], room.x[1] - STAIRWELL_LENGTH)
    min_y = sampler.sample_uniform(room.y[0], room.y[1] - width)
    max_x = min_x + STAIRWELL_LENGTH
    max_y = min_y + width
    center_frame = frame.create_frame(x=min_x + STAIRWELL_LENGTH / 2, y=min_y + width / 2)
    if not placer.reserve_floor(
        center_frame, width=STAIRWELL_LENGTH + 0.1, depth=width + 0.1, height=1.5
    ):
        return False

    for slab_x_range in (room.x[0], min_x), (max_x, room.x[1]):
        frame.add_box(x=slab_x_range, y=room.y, z=FLOOR_SLAB_Z_RANGE, material=floor_material)
    for slab_y_range in (room.y[0], min_y), (max_y, room.y[1]):
        frame.add_box(
            x=(min_x, max_x), y=slab_y_range, z=FLOOR_SLAB_Z_RANGE, material=floor_material
        )

    # The two long sides and the lower end each have a wall below the slab and a railing above it.
    thickness = 0.05
    wall_z_range = (-2.7, FLOOR_SLAB_Z_RANGE[0])
    for side_y in min_y - thickness, max_y:
        wall_y_range = (side_y, side_y + thickness)
        frame.add_box(
            x=(min_x, max_x), y=wall_y_range, z=wall_z_range, material=style.wall_material
        )
        railing_frame = frame.create_frame(x=min_x, y=side_y + thickness / 2)
        add_railing(sampler, railing_frame, STAIRWELL_LENGTH)
    wall_x_range = (min_x - thickness, min_x)
    frame.add_box(x=wall_x_range, y=(min_y, max_y), z=wall_z_range, material=style.wall_material)
    add_railing(sampler, frame.create_frame(x=min_x, y=min_y, yaw=math.pi / 2), length=width)

    add_steps(
        frame.create_frame(x=min_x, y=min_y, z=-2.63),
        width=width,
        rise=2.62,
        tread_depth=TREAD_DEPTH,
        riser_material=style.trim_material,
        tread_material=floor_material,
    )
    return True


def _add_corner_wall(placer: PropPlacer, style: InteriorStyle, wall_index: int) -> None:
    """Add a diagonal or curved wall across the corner at which wall `wall_index` starts."""
    sampler = placer.sampler
    room = placer.room
    previous_index = (wall_index - 1) % 4
    previous_length = room.get_wall_length(previous_index)
    width = room.get_wall_length(wall_index) * sampler.sample_uniform(0.15, 0.5)
    depth = previous_length * sampler.sample_uniform(0.15, 0.5)
    covered_intervals = {
        wall_index: (0, width),
        previous_index: (previous_length - depth, previous_length),
    }
    if not all(room.is_wall_solid(index, x) for index, x in covered_intervals.items()):
        return
    wall_frame = room.create_wall_frame(placer.scene, wall_index)
    center_frame = wall_frame.create_frame(x=width / 2, y=depth / 2)
    if not placer.reserve_floor(
        center_frame, width=width - 0.02, depth=depth - 0.02, height=room.height
    ):
        return
    for index, x in covered_intervals.items():
        placer.reserve_wall(index, x)

    # The vertices lie on a quarter of an ellipse; two of them give a diagonal.
    vertex_count = sampler.choose_item([2, 2, 13])
    angles = np.linspace(0, math.pi / 2, vertex_count)
    vertices = np.column_stack([width * (1 - np.cos(angles)), depth * (1 - np.sin(angles))])
    baseboard_z_range = (0, style.baseboard_height)
    for start, end in itertools.pairwise(vertices):
        delta_x, delta_y = end - start
        frame = wall_frame.create_frame(x=start[0], y=start[1], yaw=math.atan2(delta_y, delta_x))
        x = (0, math.hypot(delta_x, delta_y))
        frame.add_box(
            x=x, y=(-0.05, 0.06), z=FLOOR_TO_CEILING_Z_RANGE, material=style.wall_material
        )
        frame.add_box(x=x, y=(0.06, 0.075), z=baseboard_z_range, material=style.trim_material)


def _add_pier(placer: PropPlacer, material: Material) -> None:
    """Add a full-height projection from a wall, or a thin partition perpendicular to it."""
    sampler = placer.sampler
    pier = Prop(
        width=sampler.sample_log_uniform(0.25, 2),
        depth=sampler.sample_log_uniform(0.12, 0.8),
        height=placer.room.height,
    )
    is_partition = sampler.sample_bool(0.25)
    if is_partition:
        pier.width = 0.12
        pier.depth = sampler.sample_uniform(0.6, 2)
    pier.add_part(material, z=FLOOR_TO_CEILING_Z_RANGE)
    placer.place_against_wall(pier)


def _add_columns(placer: PropPlacer, material: Material) -> None:
    """Add a square grid of equal columns."""
    sampler = placer.sampler
    room = placer.room
    diameter = sampler.sample_uniform(0.25, 0.6) * max(1, room.height / 6)
    spacing = sampler.sample_uniform(3.5, 7)
    column = Prop(width=diameter, depth=diameter, height=room.height)
    column.add_part(
        material, z=FLOOR_TO_CEILING_Z_RANGE, shape=sampler.choose_item(["box", "cylinder"])
    )
    for x in np.arange(room.x[0] + spacing * 0.7, room.x[1] - 1.5, spacing):
        for y in np.arange(room.y[0] + spacing * 0.7, room.y[1] - 1.5, spacing):
            placer.place_at(column, placer.scene.create_frame(x=x, y=y))


def _add_ascending_stairs(placer: PropPlacer, riser_material: Material) -> None:
    """Add a flight along a wall, with a railing on its open side."""
    sampler = placer.sampler
    rise = min(placer.room.height, 3.2)
    length = compute_step_count(rise) * TREAD_DEPTH
    width = sampler.sample_uniform(0.9, 1.4)
    bounding_box = Prop(width=length, depth=width, height=rise)  # has no parts; reserves the floor
    center_frame = placer.place_against_wall(bounding_box, attempt_count=8)
    if center_frame is None:
        return
    frame = center_frame.create_frame(x=-length / 2, y=-width / 2)
    add_steps(
        frame,
        width=width,
        rise=rise,
        tread_depth=TREAD_DEPTH,
        riser_material=riser_material,
        tread_material=sampler.materials.sample_furniture_finish(),
    )
    add_railing(sampler, frame.create_frame(y=width - 0.04), length=length, rise=rise)


def _add_platform(placer: PropPlacer) -> None:
    sampler = placer.sampler
    platform = Prop(
        width=sampler.sample_uniform(2, 6),
        depth=sampler.sample_uniform(1.5, 3.5),
        height=sampler.sample_uniform(0.17, 0.7),
    )
    platform.add_part(sampler.materials.sample_floor(), z=(0, platform.height))
    placer.place_against_wall(platform)


def _add_mezzanines(placer: PropPlacer, material: Material, wall_index: int) -> None:
    """Add a railed slab along an entire wall, on each story that fits below the ceiling."""
    sampler = placer.sampler
    room = placer.room
    wall_frame = room.create_wall_frame(placer.scene, wall_index)
    length = room.get_wall_length(wall_index)
    depth = min(sampler.sample_uniform(1.2, 4), room.get_opposite_wall_distance(wall_index) / 3)
    lowest_z = sampler.sample_uniform(2.7, 3.6)
    min_headroom = 1.8
    story_height = 3.4
    for z in np.arange(lowest_z, room.height - min_headroom, story_height).tolist():
        wall_frame.add_box(x=(0, length), y=(0, depth), z=(z - 0.3, z), material=material)
        add_railing(sampler, wall_frame.create_frame(y=depth - 0.05, z=z), length)


def _place_false_door(placer: PropPlacer, style: InteriorStyle) -> None:
    """Add a closed door to a random wall, if both the wall and the floor before it are free."""
    width = 1.0
    slot = placer.sample_wall_slot(width, z=(0, 2.2))
    if slot is None:
        return
    threshold_frame = slot.wall_frame.create_frame(x=slot.x[0] + width / 2, y=0.3)
    if placer.reserve_floor(threshold_frame, width=width, depth=0.5, height=0):
        leaf_x = expand_interval(slot.x, margin=-0.08)
        add_false_door(placer.sampler, slot.wall_frame, x=leaf_x, style=style)
        placer.reserve_wall(slot.wall_index, slot.x)
