"""Railings, steps and canopies, for indoor and outdoor scenes. Lengths are in meters."""

import math

import numpy as np

from ..materials import PANE
from ..sampling import SceneSampler
from .builder import LocalFrame, Material
from .intervals import center_interval, expand_interval

RISER_HEIGHT = 0.175  # meters; nominal, as a flight divides its rise into equal steps
MAX_RAILING_POST_COUNT = 400  # between the two end posts; bounds the triangle count


def add_railing(sampler: SceneSampler, frame: LocalFrame, length: float, rise: float = 0.0) -> None:
    """Add a railing from the origin of `frame` to x = `length`, z = `rise`."""
    material = sampler.materials.sample_furniture_finish()
    height = sampler.sample_uniform(0.9, 1.15)
    post_half_width = sampler.sample_uniform(0.012, 0.03)
    infill_weights = {"balusters": 4.0, "rails": 3.0}
    if rise == 0:  # a panel is a box, which cannot follow a slope
        infill_weights |= {"glass": 1.0, "wall": 1.5}
    infill = sampler.choose_weighted_item(infill_weights)

    post_spacing_range = (0.11, 0.2) if infill == "balusters" else (1, 2)
    post_spacing = sampler.sample_uniform(*post_spacing_range)
    post_count = min(MAX_RAILING_POST_COUNT, round(length / post_spacing)) + 2
    for post_x in np.linspace(0, length, post_count).tolist():
        base_z = rise * post_x / length
        frame.add_box(
            x=center_interval(post_x, post_half_width),
            y=(-post_half_width, post_half_width),
            z=(base_z, base_z + height),
            material=material,
        )

    rail_count = 4 if infill == "rails" else 1
    rail_length = math.hypot(length, rise)
    for rail_z in np.linspace(height, 0.15, rail_count).tolist():
        rail_frame = frame.create_frame(z=rail_z, pitch=math.atan2(rise, length))
        rail_frame.add_box(x=(0, rail_length), y=(-0.03, 0.03), z=(-0.02, 0.02), material=material)

    panel_z_range = (0, height - 0.03)
    if infill == "glass":
        frame.add_box(x=(0, length), y=(-0.005, 0.005), z=panel_z_range, material=PANE)
    elif infill == "wall":
        paint = Material(*sampler.materials.sample_paint_color())
        frame.add_box(x=(0, length), y=(-0.08, 0.08), z=panel_z_range, material=paint)


def compute_step_count(rise: float) -> int:
    return max(1, round(rise / RISER_HEIGHT))


def add_steps(
    frame: LocalFrame,
    *,
    width: float,
    rise: float,
    tread_depth: float,
    riser_material: Material,
    tread_material: Material,
) -> float:
    """Add a flight that ascends along +x from the origin of `frame`, over y from 0 to `width`.

    Returns:
        The length of the flight along x.
    """
    step_count = compute_step_count(rise)
    for step_index in range(step_count):
        front_x = step_index * tread_depth
        back_x = front_x + tread_depth
        tread_top = rise * (step_index + 1) / step_count
        tread_bottom = tread_top - 0.04
        frame.add_box(
            x=(front_x, back_x), y=(0, width), z=(0, tread_bottom), material=riser_material
        )
        frame.add_box(
            x=(front_x - 0.02, back_x),
            y=expand_interval((0, width), margin=0.01),
            z=(tread_bottom, tread_top),
            material=tread_material,
        )
    return step_count * tread_depth


def add_canopy(
    sampler: SceneSampler, frame: LocalFrame, *, length: float, width: float, height: float
) -> None:
    """Add a flat roof on two rows of posts, over x from 0 to `length` and y from 0 to `width`."""
    materials = sampler.materials
    sample_roof_material = sampler.choose_item([materials.sample_ceiling, materials.sample_facade])
    roof_material = sample_roof_material()
    sample_post_material = sampler.choose_item(
        [materials.sample_furniture_finish, materials.sample_facade]
    )
    post_material = sample_post_material()
    post_radius = sampler.sample_log_uniform(0.05, 0.3)
    post_shape = sampler.choose_item(["box", "cylinder"])
    post_z_range = (-2, height)  # starts below the origin, to meet sloping ground
    frame.add_box(
        x=expand_interval((0, length), margin=0.4),
        y=expand_interval((0, width), margin=0.4),
        z=(height, height + 0.25),
        material=roof_material,
    )
    beam_spacing = sampler.sample_uniform(2.5, 6)
    beam_count = round(length / beam_spacing) + 2
    for beam_x in np.linspace(0, length, beam_count).tolist():
        frame.add_box(
            x=center_interval(beam_x, half_length=0.08),
            y=(0, width),
            z=(height - 0.25, height),
            material=post_material,
        )
        for post_y in 0, width:
            post_frame = frame.create_frame(x=beam_x, y=post_y)
            post_frame.add_post(
                post_radius, z=post_z_range, material=post_material, shape=post_shape
            )
