"""A street that runs under a viaduct or through a short tunnel."""

import numpy as np

from ..sampling import SceneSampler
from ..scene.builder import LocalFrame
from ..scene.intervals import center_interval
from ..scene.structures import add_railing
from ..stage import DynamicScene
from . import downtown, suburb

CAMERA_LOCATION_COUNT = 16


def build_scene(sampler: SceneSampler) -> DynamicScene:
    build_base_scene = sampler.choose_item([downtown.build_scene, suburb.build_scene])
    scene = build_base_scene(sampler)
    viaduct_frame = scene.create_frame(
        x=sampler.sample_uniform(-4, 4), yaw=sampler.sample_uniform(1.2, 1.9)
    )
    half_width = sampler.sample_uniform(3, 12)
    _add_viaduct(sampler, viaduct_frame, half_width)

    scene.camera_locations.clear()  # The base scene's locations may be far from the viaduct.
    for _ in range(CAMERA_LOCATION_COUNT):
        x = sampler.sample_uniform(-4, 4)
        y = sampler.sample_uniform(-1.6, 1.6) * half_width
        scene.camera_locations.append(viaduct_frame.transform_point(x=x, y=y))
    return scene


def _add_viaduct(sampler: SceneSampler, frame: LocalFrame, half_width: float) -> None:
    """Add a deck along the x axis of `frame`, on girders and piers. The origin is mid-span."""
    clearance = sampler.sample_uniform(3.2, 8)
    concrete = sampler.materials.sample_facade()
    deck_x_range = (-150, 150)
    deck_y_range = (-half_width, half_width)
    deck_top = clearance + 1.2
    frame.add_box(x=deck_x_range, y=deck_y_range, z=(clearance, deck_top), material=concrete)

    pier_spacing = sampler.sample_uniform(9, 20)
    has_pier_walls = sampler.sample_bool(0.4)
    for pier_x in np.arange(-4.5, 5) * pier_spacing:
        if has_pier_walls:
            wall_x = center_interval(pier_x, half_length=0.6)
            frame.add_box(x=wall_x, y=deck_y_range, z=(0, clearance), material=concrete)
        for column_y in -0.6 * half_width, 0.6 * half_width:
            column_frame = frame.create_frame(x=pier_x, y=column_y)
            column_frame.add_post(radius=0.55, z=(0, clearance), material=concrete)

    girder_count = sampler.sample_integer(2, 7)
    for girder_center in np.linspace(0.3 - half_width, half_width - 0.3, girder_count):
        girder_y = center_interval(girder_center, half_length=0.25)
        frame.add_box(x=deck_x_range, y=girder_y, z=(clearance - 0.5, clearance), material=concrete)
    for edge_y in deck_y_range:
        add_railing(sampler, frame.create_frame(x=-40, y=edge_y, z=deck_top), length=80)
