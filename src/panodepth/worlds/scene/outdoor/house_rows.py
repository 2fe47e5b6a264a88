"""Rows of houses, with their front yards and fences."""

import math

from ...sampling import SceneSampler
from ..builder import LocalFrame
from ..structures import add_railing
from .district import DistrictConfig
from .houses import add_house
from .plazas import add_terrace
from .vegetation import add_plant

MIN_LOT_WIDTH = 4  # meters; a shorter remainder of a row stays empty


def add_house_row(
    sampler: SceneSampler, frame: LocalFrame, *, length: float, district: DistrictConfig
) -> None:
    """Add houses that face +y, or occasionally a park, at y < 0 and x from 0 to `length`."""
    if sampler.sample_bool(0.15):
        _add_park(sampler, frame, length)
        return
    lot_x = 0.0
    while lot_x < length - MIN_LOT_WIDTH:
        max_width = length - lot_x + 2
        width = min(sampler.sample_log_uniform(*district.house_width_range), max_width)
        house_frame = frame.create_frame(
            x=lot_x,
            y=-district.yard_depth - sampler.sample_log_uniform(0.05, 3),
            yaw=sampler.sample_uniform(-0.35, 0.35) * district.max_skew,
        )
        depth = sampler.sample_uniform(8, 15)
        story_count = round(sampler.sample_log_uniform(*district.story_count_range))
        add_house(sampler, house_frame, width=width, depth=depth, story_count=story_count)
        if sampler.sample_bool(0.12):
            _add_entrance_steps(sampler, house_frame, house_width=width)
        _add_yard_plants(sampler, house_frame, house_width=width, yard_depth=district.yard_depth)
        if district.yard_depth > 0 and sampler.sample_bool(0.6):
            _add_fence(sampler, frame.create_frame(x=lot_x), length=width)

        lot_width = width + sampler.sample_uniform(*district.house_spacing_range)
        has_side_street = sampler.sample_bool(0.08)
        if has_side_street:
            lot_width += 8
        lot_x += lot_width


def _add_park(sampler: SceneSampler, frame: LocalFrame, length: float) -> None:
    """Add trees and bushes at y < 0, behind a fence along the x axis."""
    plant_count = int(length / sampler.sample_uniform(1, 5))
    for _ in range(plant_count):
        plant_frame = frame.create_frame(
            x=sampler.sample_uniform(0, length), y=-sampler.sample_uniform(2, 40)
        )
        role = sampler.choose_item(["tree", "tree", "bush"])
        add_plant(sampler, plant_frame, role)
    _add_fence(sampler, frame, length)


def _add_entrance_steps(sampler: SceneSampler, house_frame: LocalFrame, house_width: float) -> None:
    """Add steps that ascend toward the middle third of a house's front."""
    rise = sampler.sample_uniform(0.35, 1)
    steps_frame = house_frame.create_frame(x=house_width / 3, y=1.5 + rise * 1.9, yaw=-math.pi / 2)
    add_terrace(sampler, steps_frame, width=house_width / 3, height=rise)


def _add_yard_plants(
    sampler: SceneSampler, house_frame: LocalFrame, *, house_width: float, yard_depth: float
) -> None:
    """Add plants in front of a house: bushes, and trees only if it has a yard."""
    has_yard = yard_depth > 0
    plant_count = sampler.sample_integer(0, 5) if has_yard else sampler.choose_item([0, 0, 1, 3])
    for _ in range(plant_count):
        role = "tree" if has_yard and sampler.sample_bool(0.4) else "bush"
        plant_frame = house_frame.create_frame(
            x=sampler.sample_uniform(0, house_width),
            y=sampler.sample_uniform(0.4, yard_depth + 0.5),
        )
        add_plant(sampler, plant_frame, role)


def _add_fence(sampler: SceneSampler, frame: LocalFrame, length: float) -> None:
    """Add a wall or a railing along the x axis."""
    if sampler.sample_bool(0.5):
        wall_height = sampler.sample_uniform(0.5, 2.2)
        material = sampler.materials.sample_facade()
        frame.add_box(x=(0, length), y=(-0.3, 0), z=(0, wall_height), material=material)
    else:
        add_railing(sampler, frame, length)
