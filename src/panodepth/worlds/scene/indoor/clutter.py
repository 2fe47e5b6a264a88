"""Rugs and loose objects, which a network trained without them mistakes for structure."""

from itertools import pairwise

import numpy as np

from ...sampling import SceneSampler
from ..builder import Interval, LocalFrame, Material
from ..intervals import center_interval, compute_center, compute_length, expand_interval
from ..props import Prop, sample_prop
from .placement import PropPlacer

RUG_THICKNESS = 0.012  # meters
RUG_PATTERN_THICKNESS = 0.002  # meters above the rug, so that the two surfaces are not coplanar
MAX_HEIGHT_ON_RUG = 1.45  # meters; a rug lies under a table, but not under a column or a stairwell
MAX_TABLETOP_PROP_HEIGHT = 0.9  # meters
SEAT_HEIGHTS = {"sofa": 0.42, "bed": 0.5}  # meters; slightly below the surface of most meshes


def add_central_rug(placer: PropPlacer) -> None:
    """Add a rug at the center of the room, unless something tall is there."""
    x = _sample_central_interval(placer.sampler, placer.room.x)
    y = _sample_central_interval(placer.sampler, placer.room.y)
    if placer.is_floor_free(x, y, above_height=MAX_HEIGHT_ON_RUG):
        _add_rug(placer.sampler, placer.scene.create_frame(), x=x, y=y)


def _sample_central_interval(sampler: SceneSampler, interval: Interval) -> Interval:
    half_length = compute_length(interval) * sampler.sample_uniform(0.15, 0.35)
    return center_interval(compute_center(interval), half_length)


def add_mat(placer: PropPlacer) -> None:
    """Add a small rug along a wall, if the floor there is free."""
    width = placer.sampler.sample_uniform(0.6, 1.8)
    depth = placer.sampler.sample_uniform(0.4, 0.9)
    bounding_box = Prop(width, depth, height=0.02)  # has no parts; reserves the floor
    frame = placer.place_against_wall(bounding_box)
    if frame is not None:
        _add_rug(placer.sampler, frame, x=(-width / 2, width / 2), y=(-depth / 2, depth / 2))


def _add_rug(sampler: SceneSampler, frame: LocalFrame, *, x: Interval, y: Interval) -> None:
    """Add a plain, pictorial, patchwork or bordered rug that covers `x` and `y`."""
    materials = sampler.materials
    kind = sampler.choose_weighted_item({"plain": 4, "pictorial": 2, "patchwork": 2, "bordered": 2})
    base_material = materials.sample_artwork() if kind == "pictorial" else materials.sample_cloth()
    shape = sampler.choose_weighted_item({"box": 5, "cylinder": 1})
    frame.add_box(x=x, y=y, z=(0, RUG_THICKNESS), material=base_material, shape=shape)
    pattern_z_range = (0, RUG_THICKNESS + RUG_PATTERN_THICKNESS)
    if kind == "bordered":
        shorter_length = min(compute_length(x), compute_length(y))
        border_width = sampler.sample_uniform(0.08, 0.25) * shorter_length
        sample_material = sampler.choose_item([materials.sample_cloth, materials.sample_artwork])
        frame.add_box(
            x=expand_interval(x, -border_width),
            y=expand_interval(y, -border_width),
            z=pattern_z_range,
            material=sample_material(),
        )
    elif kind == "patchwork":
        black = Material(0.02, 0.02, 0.02)
        cloth = materials.sample_cloth()
        white = Material(*materials.sample_white_color())
        x_edges = np.linspace(*x, sampler.sample_integer(2, 7)).tolist()
        y_edges = np.linspace(*y, sampler.sample_integer(3, 9)).tolist()
        for patch_x_range in pairwise(x_edges):
            for patch_y_range in pairwise(y_edges):
                material = sampler.choose_item([cloth, black, white])
                frame.add_box(
                    x=patch_x_range, y=patch_y_range, z=pattern_z_range, material=material
                )


def add_cushions(
    sampler: SceneSampler, furniture: Prop, frame: LocalFrame, *, seat_height: float
) -> None:
    """Scatter cushions over a sofa or a bed that is at `frame`."""
    for _ in range(sampler.sample_integer(0, 5)):
        x, y = _sample_surface_position(sampler, furniture)
        yaw = sampler.sample_angle()
        pitch = sampler.sample_uniform(0, 1.2)
        radius = sampler.sample_uniform(0.15, 0.3)
        thickness = sampler.sample_uniform(0.1, 0.2)
        cloth = sampler.materials.sample_cloth()
        cushion_frame = frame.create_frame(x=x, y=y, z=seat_height, yaw=yaw, pitch=pitch)
        cushion_frame.add_post(radius, z=(0, thickness), material=cloth, shape="cushion")


def add_tabletop_clutter(sampler: SceneSampler, furniture: Prop, frame: LocalFrame) -> None:
    """Scatter small props over the top of `furniture`, which is at `frame`."""
    max_count = int(3 + 4 * furniture.width)
    for _ in range(sampler.sample_integer(0, max_count)):
        x, y = _sample_surface_position(sampler, furniture)
        role = sampler.choose_weighted_item({"trinket": 12, "lamp": 1.5, "plant": 1})
        prop = sample_prop(sampler, role)
        if prop.height < MAX_TABLETOP_PROP_HEIGHT:
            yaw = sampler.sample_uniform(-0.6, 0.6)
            prop.add_to_scene(frame.create_frame(x=x, y=y, z=furniture.height, yaw=yaw))


def _sample_surface_position(sampler: SceneSampler, furniture: Prop) -> tuple[float, float]:
    """Return an (x, y) in the frame of `furniture`, away from its edges."""
    x = sampler.sample_uniform(-0.35, 0.35) * furniture.width
    y = sampler.sample_uniform(-0.25, 0.25) * furniture.depth
    return x, y


def add_floor_clutter(placer: PropPlacer, count: int) -> None:
    """Add up to `count` bags, boxes and small props, mostly along the walls."""
    sampler = placer.sampler
    for _ in range(count):
        role = sampler.choose_weighted_item({"trinket": 3, "prop": 1, "plant": 0.5})
        prop = sample_prop(sampler, role)
        if sampler.sample_bool(0.7):
            placer.place_against_wall(prop, attempt_count=2)
        else:
            placer.place_freestanding(prop, attempt_count=2)
