"""Door casings and leaves, in a wall's frame."""

import math

from ...materials import PANE
from ...sampling import SceneSampler
from ..builder import Interval, LocalFrame, Material
from ..intervals import compute_length, expand_interval
from .rooms import HALF_WALL_THICKNESS, Opening
from .style import InteriorStyle
from .trim import add_border

CASING_WIDTH = 0.07  # meters
MAX_LEAF_WIDTH = 1.1  # meters; a wider opening gets a double door
HANDLE_MATERIAL = Material(0.2, 0.19, 0.16)


def add_door(
    sampler: SceneSampler, wall_frame: LocalFrame, opening: Opening, *, style: InteriorStyle
) -> None:
    """Add the casing of an opening of `DOOR_KINDS` and, unless it is a "doorway", its leaves."""
    start_x, end_x = opening.x
    height = opening.z[1]
    add_border(
        wall_frame,
        x=expand_interval(opening.x, margin=0.06),
        y=(0, HALF_WALL_THICKNESS + 0.02),
        z=(0, height + 0.06),
        bar_width=CASING_WIDTH,
        material=style.trim_material,
    )
    if opening.kind == "doorway":
        return
    swing_angle = sampler.sample_uniform(1.1, 2.0) if opening.kind == "open_door" else 0
    hinge_frames = [
        wall_frame.create_frame(x=start_x, y=0.04, yaw=swing_angle),
        wall_frame.create_frame(x=end_x, y=0.04, yaw=math.pi - swing_angle),
    ]
    width = end_x - start_x
    if width <= MAX_LEAF_WIDTH:
        hinge_frames = [sampler.choose_item(hinge_frames)]
    leaf_width = width / len(hinge_frames)
    for hinge_frame in hinge_frames:
        _add_leaf(
            sampler, hinge_frame, width=leaf_width, height=height, material=style.door_material
        )


def add_false_door(
    sampler: SceneSampler, wall_frame: LocalFrame, *, x: Interval, style: InteriorStyle
) -> None:
    """Add a closed door on the surface of a solid wall, with its leaf over `x`."""
    add_border(
        wall_frame,
        x=expand_interval(x, CASING_WIDTH),
        y=(0, HALF_WALL_THICKNESS + 0.04),
        z=(0, 2.11),
        bar_width=CASING_WIDTH,
        material=style.trim_material,
    )
    hinge_frame = wall_frame.create_frame(x=x[0], y=HALF_WALL_THICKNESS + 0.01)
    _add_leaf(
        sampler, hinge_frame, width=compute_length(x), height=2.04, material=style.door_material
    )


def _add_leaf(
    sampler: SceneSampler,
    hinge_frame: LocalFrame,
    *,
    width: float,
    height: float,
    material: Material,
) -> None:
    """Add a flush, paneled or glazed leaf that extends along +x from its hinges on the z axis."""
    is_glazed = sampler.sample_bool(0.1)
    leaf_material = PANE if is_glazed else material
    hinge_frame.add_box(x=(0, width), y=(-0.012, 0.012), z=(0.01, height), material=leaf_material)
    if is_glazed or sampler.sample_bool(0.5):
        for panel_z_range in (0.01, 0.95), (0.95, height):
            add_border(
                hinge_frame,
                x=(0, width),
                y=(-0.024, 0.024),
                z=panel_z_range,
                bar_width=0.11,
                material=material,
            )
    handle_x_range = (width - 0.17, width - 0.05)
    hinge_frame.add_box(x=handle_x_range, y=(-0.07, 0.07), z=(0.99, 1.02), material=HANDLE_MATERIAL)
